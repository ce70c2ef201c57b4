"""Python processes that the app starts."""

import os
import sys


def child_environment() -> dict[str, str]:
    """An environment in which a child imports this very package, wherever it is run from."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
