"""Migrating and backing up the database, and explaining SQLite's errors."""

import errno
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from explorer.common.errors import Refusal

_FAULTS = {
    sqlite3.SQLITE_FULL: "The disk that holds {path} is full. Free some space and try again.",
    sqlite3.SQLITE_READONLY: "The database {path} is read-only. Make it and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: (
        "The database {path} cannot be opened. Check that it and its folder are writable."
    ),
    sqlite3.SQLITE_IOERR: (
        "The database {path} could not be read or written. Check that its disk is not full."
    ),
    sqlite3.SQLITE_BUSY: (
        "Another program has locked the database {path}. Let it finish or close it, and try again."
    ),
    sqlite3.SQLITE_CORRUPT: (
        "The database {path} is damaged. Restore a copy from the backups folder beside it, or "
        "move it away and bring the runs back with `context-explorer import`."
    ),
}
_FAULTS[sqlite3.SQLITE_LOCKED] = _FAULTS[sqlite3.SQLITE_BUSY]
_FAULTS[sqlite3.SQLITE_NOTADB] = _FAULTS[sqlite3.SQLITE_CORRUPT]


def storage_fault(error: BaseException) -> str | None:
    """The cause and the remedy, if the error is the storage's fault rather than the code's."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        return f"A file could not be written: {error.strerror}. Check the disk and try again."
    code = getattr(error.__cause__ or error, "sqlite_errorcode", 0)
    fault = _FAULTS.get(code & 0xFF)  # The low byte is the primary code.
    return fault and fault.format(path=connection.settings_dict["NAME"])


def migrate_if_needed() -> None:
    if needs_migrating():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def needs_migrating() -> bool:
    """Whether the database is older than this release. A newer one is refused."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = set(loader.disk_migrations)
    known.update(key for each in loader.disk_migrations.values() for key in each.replaces)
    if unknown := sorted(set(loader.applied_migrations) - known):
        raise Refusal(
            f"The database {connection.settings_dict['NAME']} was written by a newer release of "
            f"Context Explorer (it has migration {'.'.join(unknown[-1])}), and was left as it is. "
            "Upgrade, or restore an older copy from the backups folder beside it."
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def back_up() -> Path | None:
    """Copy the database into `backups/`, unless it is empty."""
    if not connection.introspection.table_names():
        return None
    folder: Path = settings.DATA_DIR / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    backup = folder / f"explorer-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.sqlite3"
    draft = folder / "unfinished"
    try:
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
        return draft.replace(backup)
    finally:
        draft.unlink(missing_ok=True)
