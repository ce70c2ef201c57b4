"""The data folder."""

import os
import tempfile
from pathlib import Path

DEFAULT_DATA_DIR = "~/.umwelten/context-explorer"
_TRIAL_BYTES = 2**16


def data_dir() -> Path:
    """Where the database, the secret key and the run directories live."""
    chosen = os.environ.get("CONTEXT_EXPLORER_DIR") or DEFAULT_DATA_DIR
    return Path(chosen).expanduser().absolute()


def folders_of_runs(folder: Path) -> list[Path]:
    """Our runs' directories. The TypeScript original's lie among them, with no history.jsonl."""
    return sorted(file.parent for file in folder.glob("*/history.jsonl"))


def write_fault(folder: Path) -> OSError | None:
    """Why the folder cannot take what SQLite writes on opening a database, if it cannot."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(_TRIAL_BYTES))
    except OSError as error:
        return error
    return None
