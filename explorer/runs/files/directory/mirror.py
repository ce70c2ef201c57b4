"""Keeping directories in step with the database. A failure here never reaches a turn.

Every change to a run ends here, so this is also where its encoded turns are forgotten.
"""

import logging
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from compaction.context.json_values import Json
from explorer.common.errors import NotFound
from explorer.runs.files.directory import disk, layout
from explorer.runs.files.directory.patch import Patch
from explorer.runs.models import Run
from explorer.runs.store import run_text

logger = logging.getLogger(__name__)

_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
"""One for each run, so that writing a large one holds up no other."""
_failed: set[str] = set()
"""Runs whose last write failed: their files may look whole and still lack a change."""


def update(run_id: str, *changed: int) -> None:
    """Write the run's own row, its new turns and switches, and the turns named as changed."""
    with _writing(run_id):
        folder = disk.folder_of(run_id)
        if run_id in _failed or (meta := _intact_meta(folder)) is None:
            _rewrite(run_id)
            return
        patch = Patch.of(run_id, meta, changed)
        run_text.forget(run_id, {turn.index for turn in patch.snapshot.turns})
        patch.apply(folder)


def rewrite(run_id: str) -> None:
    with _writing(run_id):
        _rewrite(run_id)


def recover() -> None:
    """Rebuild every directory that is missing, torn or behind."""
    for run_id, updated_at in Run.objects.listed().values_list("id", "updated_at"):
        with _writing(run_id):
            meta = _intact_meta(disk.folder_of(run_id))
            if meta is None or meta["run"].get("updatedAt") != updated_at.isoformat():
                _rewrite(run_id)


def remove(run_id: str) -> None:
    run_text.forget(run_id)
    with _locks[run_id]:
        try:
            shutil.rmtree(disk.folder_of(run_id))
        except FileNotFoundError:
            pass
        except OSError as error:
            logger.error("The files of run %s could not be deleted: %s", run_id, error)


@contextmanager
def _writing(run_id: str) -> Iterator[None]:
    with _locks[run_id]:
        try:
            yield
        except NotFound:
            pass  # Deleted meanwhile, files and all.
        except Exception as error:
            _failed.add(run_id)
            run_text.forget(run_id)
            logger.error(
                "The files of run %s could not be written: %s. The run is safe in the database, "
                "and they are rebuilt at its next change or the next start.",
                run_id,
                error,
                exc_info=not isinstance(error, OSError),
            )
        else:
            _failed.discard(run_id)


def _rewrite(run_id: str) -> None:
    run_text.forget(run_id)
    if files := layout.render(run_id):
        layout.write_folder(disk.folder_of(run_id), files)


def _intact_meta(folder: Path) -> Json | None:
    """`meta.json`, if every file has the size that it gives."""
    meta = layout.read_meta(folder)
    try:
        whole = all(disk.size_of(folder / name) == size for name, size in meta["files"].items())
        current = meta["formatVersion"] == layout.FORMAT_VERSION and isinstance(meta["run"], dict)
    except (OSError, ValueError, LookupError, AttributeError):
        return None
    return meta if whole and current else None
