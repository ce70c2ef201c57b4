"""Rebuilding a lost or damaged database from a backup and from the runs' directories."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection

from explorer.common.backups import is_damaged, replace_database
from explorer.common.claim import claim_folder
from explorer.common.database import database_path, migrate_if_needed
from explorer.common.errors import Refusal
from explorer.runs.files.strays import run_directories
from explorer.runs.files.transfer.imports import Imported, import_runs


@dataclass(slots=True)
class Restoration:
    set_aside: Path | None = None
    """Where the database that was replaced is kept."""
    runs: list[Imported] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def restore(backup: Path | None = None) -> Restoration:
    """Nothing is deleted, and one damaged directory does not hold back the others."""
    done = Restoration()
    with ExitStack() as held:
        connection.close()
        if backup or is_damaged(database_path()):
            held.enter_context(claim_folder())
            done.set_aside = replace_database(database_path(), backup)
        migrate_if_needed()
        # A run may have gone on since the backup, so then every directory is compared.
        for folder in run_directories(strays_only=not backup):
            try:
                done.runs += (each for each in import_runs(folder) if each.outcome != "present")
            except Refusal as error:
                done.problems.append(str(error))
    return done
