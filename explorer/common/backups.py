"""Copies of the database, in the folder `backups/` beside it."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from explorer.common.errors import Invalid

DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def back_up(connection: sqlite3.Connection, database: Path) -> Path:
    backup = _new_path(database, "explorer")
    draft = backup.with_name("unfinished")
    try:
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as copy:
            connection.backup(copy)
        return draft.replace(backup)
    finally:
        draft.unlink(missing_ok=True)


def newest_backup(database: Path) -> Path | None:
    return max(database.parent.glob("backups/explorer-*.sqlite3"), default=None)


def is_damaged(database: Path) -> bool:
    if not database.exists():
        return False
    try:
        with closing(sqlite3.connect(database)) as connection:
            return bool(connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in DAMAGE:
            return True
        raise


def replace_database(database: Path, backup: Path | None) -> Path | None:
    """Put a copy of `backup`, or nothing, in the database's place. Returns where the old one is."""
    if backup and (not backup.is_file() or is_damaged(backup)):
        raise Invalid(f"{backup} is not a whole database. Name another backup, or none.")
    kept = _new_path(database, "replaced")
    draft = kept.with_name("unfinished")
    try:
        if backup:  # First, so that a full disk changes nothing.
            shutil.copyfile(backup, draft)
        for ending in ("-wal", "-shm", ""):
            if (file := Path(f"{database}{ending}")).exists():
                file.rename(f"{kept}{ending}")
        if backup:
            draft.replace(database)
    finally:
        draft.unlink(missing_ok=True)
    return kept if kept.exists() else None


def _new_path(database: Path, kind: str) -> Path:
    (folder := database.parent / "backups").mkdir(mode=0o700, exist_ok=True)
    return folder / f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.sqlite3"
