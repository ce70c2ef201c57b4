"""Importing exported runs. A run or a folder that is already here is never changed."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from django.db import transaction

from compaction.context.json_values import Json
from explorer.runs.files import directory
from explorer.runs.files.directory.disk import jsonl
from explorer.runs.files.directory.fanout_log import FANOUT
from explorer.runs.files.directory.history_log import history_lines
from explorer.runs.files.directory.layout import META, SESSION_TYPE
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.files.transfer import original, ours
from explorer.runs.files.transfer.bundles import Entry, read_lines, run_folders
from explorer.runs.models import Run

# The original records no times for turns that its transcript has lost.
_TIMES = ("askedAt", "madeAt")


@dataclass(frozen=True, slots=True)
class Imported:
    run: Run
    outcome: Literal["imported", "copied", "present"]
    """`copied`: its id was taken, so it got another. `present`: this run already holds it all."""

    def to_json(self) -> Json:
        run = self.run
        return {
            "id": run.id,
            "title": run.title,
            "turnCount": run.turn_count,
            "outcome": self.outcome,
        }


def import_runs(path: Path) -> list[Imported]:
    """Import every run at this path. If any is damaged, import none and raise `Refusal`."""
    with run_folders(path) as folders, transaction.atomic():
        imported = [_import(folder) for folder in folders]
    for each in imported:
        directory.rewrite(each.run.id)
    return imported


def _import(folder: Entry) -> Imported:
    meta = read_lines(folder / META)[:1] if (folder / META).is_file() else []
    if meta and meta[0].data.get("type") == SESSION_TYPE:
        with meta[0].blamed() as data:
            wanted = _as_id(data["sessionId"])
        restore = partial(ours.restore, folder, meta[0])
        is_own_folder = (
            isinstance(folder, Path) and folder.resolve() == directory.folder_of(wanted).resolve()
        )
        return _place(restore, wanted, is_own_folder=is_own_folder)
    lines = original.logged_turns(folder / FANOUT)
    return _place(partial(original.restore, folder, lines), _as_id(lines[0][1].run_id))


def _place(restore: Callable[[str], Run], wanted: str, *, is_own_folder: bool = False) -> Imported:
    free_folder = is_own_folder or not directory.folder_of(wanted).exists()
    existing = Run.objects.filter(id=wanted).first()
    if free_folder and existing is None:
        return Imported(restore(wanted), "imported")
    with transaction.atomic():
        trial = restore(str(uuid.uuid4()))
        content = list(_content(trial))
        transaction.set_rollback(True)
    if existing and _holds(existing, trial, content):
        return Imported(existing, "present")
    # The same files lead to the same copy, however often they are imported.
    marks = {"title": trial.title, "pins": [trial.pinned_positions, trial.pinned_facts]}
    copy_id = str(
        uuid.uuid5(uuid.UUID(wanted), hashlib.sha256(jsonl([marks, *content])).hexdigest())
    )
    if copy := Run.objects.filter(id=copy_id).first():
        return Imported(copy, "present")
    return Imported(restore(copy_id), "copied")


def _holds(existing: Run, trial: Run, content: list[Json]) -> bool:
    """Whether `existing` is the same run as `trial`, or a later state of it."""
    marks = ("title", "pinned_positions", "pinned_facts")
    same_marks = all(getattr(existing, name) == getattr(trial, name) for name in marks)
    as_late = same_marks or existing.updated_at >= trial.updated_at
    return as_late and list(_content(existing))[: len(content)] == content


def _content(run: Run) -> Iterator[Json]:
    for line in history_lines(Snapshot.of(run.id)):
        yield {key: value for key, value in line.items() if key not in _TIMES}


def _as_id(text: object) -> str:
    """A run id that is safe as a folder's name. Only a UUID is taken as it is."""
    try:
        return str(uuid.UUID(str(text)))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(text)))
