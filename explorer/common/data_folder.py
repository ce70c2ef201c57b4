"""The data folder."""

import os
from pathlib import Path


def data_dir() -> Path:
    """Where the database, the secret key and the run directories live."""
    chosen = os.environ.get("CONTEXT_EXPLORER_DIR") or "~/.umwelten/context-explorer"
    return Path(chosen).expanduser().absolute()
