"""Run directories that the database does not know: it was lost, emptied or replaced."""

from collections.abc import Sequence
from pathlib import Path

from django.core import checks

from compaction.context.text import count
from explorer.common.data_folder import data_dir, folders_of_runs
from explorer.common.database import restore_command
from explorer.runs.models import Run


def run_directories(*, strays_only: bool) -> list[Path]:
    # Listed before the ids are read, since a run is stored before it has a directory.
    folders = folders_of_runs(data_dir())
    known = set(Run.objects.values_list("id", flat=True)) if folders and strays_only else set()
    return [folder for folder in folders if folder.name not in known and _is_in_place(folder)]


def _is_in_place(folder: Path) -> bool:
    """False for an export that someone put here, whose name is not its id."""
    from explorer.runs.files.directory.layout import read_meta  # Late: every command comes by here.

    return bool(read_meta(folder).get("sessionId", folder.name) == folder.name)


def check_strays(databases: Sequence[str] | None = None, **_: object) -> list[checks.Warning]:
    if not databases or not (strays := run_directories(strays_only=True)):
        return []
    message = (
        f"The database lacks {count(len(strays), 'run')} whose files are in {data_dir()}. "
        "It may have been deleted, emptied or replaced. To restore what it lacks, run:"
    )
    return [checks.Warning(message, hint=restore_command(), id="runs.W001")]
