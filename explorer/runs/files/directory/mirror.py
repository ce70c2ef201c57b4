"""Keeping directories in step with the database. A failure here never reaches a turn."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from compaction.context.json_values import Json
from explorer.common.errors import NotFound
from explorer.runs.files.directory import disk, layout
from explorer.runs.models import Run
from explorer.runs.store.runs import get_run

logger = logging.getLogger(__name__)

_lock = threading.Lock()
_failed: set[str] = set()
"""Runs whose last write failed: their files may look whole and still lack a change."""


def record_turn(run_id: str, index: int) -> None:
    """Add a turn that has just ended, without reading or writing the earlier ones."""
    with _writing(run_id):
        run, folder = get_run(run_id), disk.folder_of(run_id)
        meta = None if run_id in _failed else _intact_meta(folder)
        if meta is None or not _one_turn_behind(meta, run, index):
            _rewrite(run_id)
            return
        for name, content in layout.additions(
            run.turns.prefetch_related("cards").get(index=index)
        ).items():
            disk.append(folder / name, content)
            meta["files"][name] += len(content)
        content = layout.meta_file(
            run, meta["files"], meta["switchCount"], meta.get("switchInForce")
        )
        disk.replace(folder / layout.META, content)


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
    with _lock:
        try:
            shutil.rmtree(disk.folder_of(run_id))
        except FileNotFoundError:
            pass
        except OSError as error:
            logger.error("The files of run %s could not be deleted: %s", run_id, error)


@contextmanager
def _writing(run_id: str) -> Iterator[None]:
    with _lock:
        try:
            yield
        except NotFound:
            pass  # Deleted meanwhile, files and all.
        except Exception as error:
            _failed.add(run_id)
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
    if files := layout.render(run_id):
        layout.write_folder(disk.folder_of(run_id), files)


def _one_turn_behind(meta: Json, run: Run, index: int) -> bool:
    same_turns = meta["run"].get("turnCount") == index == run.turn_count - 1
    return same_turns and meta.get("switchCount") == run.switches.count()


def _intact_meta(folder: Path) -> Json | None:
    """`meta.json`, if every file has the size that it gives."""
    meta = layout.read_meta(folder)
    try:
        whole = all(disk.size_of(folder / name) == size for name, size in meta["files"].items())
        current = meta["formatVersion"] == layout.FORMAT_VERSION and isinstance(meta["run"], dict)
    except (OSError, ValueError, LookupError, AttributeError):
        return None
    return meta if whole and current else None
