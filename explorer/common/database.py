"""Opening and migrating the database, and explaining the storage's errors."""

import errno
import sqlite3
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from explorer.common.backups import DAMAGE, newest_backup
from explorer.common.data_folder import folders_of_runs, write_fault
from explorer.common.errors import Refusal
from explorer.common.shell import command_line, own_command
from explorer.common.startup import open_data_dir, unusable_folder

# SQLite gives any of these for a folder that is full, and for one that is read-only.
_AMBIGUOUS = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR)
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
}
_FAULTS[sqlite3.SQLITE_LOCKED] = _FAULTS[sqlite3.SQLITE_BUSY]


def storage_fault(error: BaseException) -> str | None:
    """The cause and the remedy, if the error is the storage's fault rather than the code's."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        place = Path(error.filename).parent if error.filename else "a file"
        return f"Cannot write to {place}: {error.strerror}. Check the disk and try again."
    code = getattr(error.__cause__ or error, "sqlite_errorcode", 0) & 0xFF  # The primary code.
    if code in DAMAGE:
        return _damaged(database_path())
    if code in _AMBIGUOUS and (cause := write_fault(folder := database_path().parent)):
        return unusable_folder(folder, cause)
    return _FAULTS[code].format(path=database_path()) if code in _FAULTS else None


def _damaged(path: Path) -> str:
    has_runs = bool(folders_of_runs(path.parent))
    lines = [
        f"The database {path} is damaged. With the server stopped, this sets it aside and "
        + ("brings the runs back from their directories:" if has_runs else "starts a new one:"),
        f"  {restore_command()}",
    ]
    if backup := newest_backup(path):
        lines.append("Or start from the last backup, with the accounts and Digests of its day:")
        lines.append(f"  {restore_command(backup)}")
    return "\n".join(lines)


def restore_command(backup: Path | None = None) -> str:
    return command_line([*own_command("restore"), *(["--backup", str(backup)] if backup else [])])


def database_path() -> Path:
    return Path(connection.settings_dict.get("PATH") or connection.settings_dict["NAME"])


def has_database() -> bool:
    try:
        return database_path().stat().st_size > 0
    except OSError:
        return False


def read_only_if_needed() -> bool:
    """In a folder that is full or read-only, open the database in a way that writes nothing."""
    path = database_path()
    if not has_database() or not (fault := write_fault(path.parent)):
        return False
    # To read its log SQLite makes an index beside it, unless it is told that nothing can change.
    log = Path(f"{path}-wal")
    way = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
    connection.close()
    connection.settings_dict.update(PATH=path, NAME=f"{path.as_uri()}?{way}", OPTIONS={})
    if needs_migrating():
        raise Refusal(f"The database needs migrating. {unusable_folder(path.parent, fault)}")
    return True


def migrate_if_needed() -> None:
    try:
        settings.SECRET_KEY = open_data_dir(settings.DATA_DIR)
    except OSError as error:
        raise Refusal(unusable_folder(settings.DATA_DIR, error)) from error
    if needs_migrating():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def needs_migrating() -> bool:
    """Whether the database is older than this release. A newer one is refused."""
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = set(loader.disk_migrations)
    known.update(key for each in loader.disk_migrations.values() for key in each.replaces)
    if unknown := sorted(set(loader.applied_migrations) - known):
        backup = newest_backup(database_path())
        way_back = f", or go back to the last backup:\n  {restore_command(backup)}"
        raise Refusal(
            f"The database {database_path()} was written by a newer release of "
            f"Context Explorer (it has migration {'.'.join(unknown[-1])}), and was left as it is. "
            f"Upgrade{way_back if backup else '.'}"
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))
