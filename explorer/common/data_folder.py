"""The data folder."""

import os
from pathlib import Path

DEFAULT_DATA_DIR = "~/.umwelten/context-explorer"


def data_dir() -> Path:
    """Where the database, the secret key and the run directories live."""
    chosen = os.environ.get("CONTEXT_EXPLORER_DIR") or DEFAULT_DATA_DIR
    return Path(chosen).expanduser().absolute()
