"""Brings the store up to date with the transcripts on disk, reading only the files that changed."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.db import OperationalError
from django.db.models import QuerySet
from filelock import FileLock

from compaction.codec import Json, known
from explorer.explorations import store
from explorer.explorations.models import SessionFolder, SourceFile, SourceSession
from explorer.explorations.rows import rows_of
from explorer.explorations.sources import (
    SOURCES,
    TranscriptError,
    describe_skipped,
    detect,
    files_in,
    read_sessions,
)
from explorer.explorations.sources.reading import Reading
from explorer.home import data_dir

__all__ = [
    "Problem",
    "SyncReport",
    "add_folder",
    "forget_folder",
    "problems",
    "prune",
    "sync",
    "sync_file",
]

READERS_VERSION = 1
"""Raise it when a reader learns something new, and every file is read again."""

Progress = Callable[[int, int], None]
"""Told how many of the changed files have been read, and how many there are."""


@dataclass(frozen=True, slots=True)
class Problem:
    """A file that was skipped (`error`), or whose records in part were (`skipped`, by reason)."""

    path: str
    error: str = ""
    skipped: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.error or f"Records skipped: {describe_skipped(self.skipped)}."

    def to_json(self) -> Json:
        return known(path=self.path, error=self.error or None, skipped=self.skipped or None)


@dataclass(slots=True)
class SyncReport:
    files: int = 0
    files_read: int = 0
    sessions: Counter[str] = field(default_factory=Counter)
    """Sessions by what became of them: added, updated, duplicate, archived or removed."""
    problems: list[Problem] = field(default_factory=list)
    """All that stand, whichever sync met them."""

    @property
    def skipped_files(self) -> int:
        return sum(bool(problem.error) for problem in self.problems)

    @property
    def skipped_lines(self) -> int:
        return sum(sum(problem.skipped.values()) for problem in self.problems)

    def to_json(self) -> Json:
        outcomes = ("added", "updated", "duplicate", "archived", "removed")
        return {
            "files": self.files,
            "filesRead": self.files_read,
            **{outcome: self.sessions[outcome] for outcome in outcomes},
            "skippedFiles": self.skipped_files,
            "skippedLines": self.skipped_lines,
            "problems": [problem.to_json() for problem in self.problems],
        }


def sync(progress: Progress | None = None, *, also: Iterable[Path] = ()) -> SyncReport:
    """Reads what changed in the tools' folders, the added folders and the uploads.

    `also` names more folders to search this once; the files found there are followed from then on.
    It blocks, and first waits for any other sync. A server uses `background.start_sync`.
    """
    with _one_at_a_time():
        report = SyncReport()
        read_before = {
            path: (source, signature)
            for path, source, signature in SourceFile.objects.values_list(
                "path", "source", "signature"
            )
        }
        candidates = dict.fromkeys(read_before, "") | _discover(also)
        changed = []
        for path, source in candidates.items():
            known_source, old = read_before.get(path, ("", ""))
            if (status := _status(path)) is None:
                if path in read_before:
                    _release(SourceFile.objects.filter(path=path), report)
                continue
            report.files += 1
            if _signature(path, source or known_source) != old:
                changed.append((status.st_mtime_ns, path, source))
        # Oldest first, so that the index holds the newest text last, where a search starts.
        for done, (_, path, source) in enumerate(sorted(changed)):
            if progress:
                progress(done, len(changed))
            _read(Path(path), source, report)
        if progress:
            progress(len(changed), len(changed))
        store.link()
        report.problems = [*problems(), *report.problems]
        return report


def sync_file(path: Path) -> list[SourceSession]:
    """Stores the sessions of one file and returns them. Raises TranscriptError if it has none."""
    with _one_at_a_time():
        path = path.absolute()
        stored = _read(path, "", SyncReport(), whole=True)
        store.link()
        if not stored:
            files = SourceFile.objects.filter(path=str(path))
            error = files.values_list("error", flat=True).first()
            files.delete()
            raise TranscriptError(error or "It holds no conversation.")
        return list(SourceSession.objects.filter(pk__in=stored))


def problems() -> list[Problem]:
    files = SourceFile.objects.exclude(error="", skipped={}).order_by("path")
    return [Problem(*row) for row in files.values_list("path", "error", "skipped")]


def add_folder(folder: str | Path) -> Path:
    """Has every sync from now on search this folder, for transcripts of any tool."""
    path = Path(folder).expanduser().resolve()
    if not path.is_dir():
        raise ValueError(f"{folder} is not a folder. Name the one that holds the transcripts.")
    SessionFolder.objects.get_or_create(path=str(path))
    return path


def forget_folder(folder: str | Path) -> int:
    """Undoes `add_folder`. Returns how many sessions left the store; no file is touched."""
    path = Path(folder).expanduser().resolve()
    with _one_at_a_time():
        if not SessionFolder.objects.filter(path=str(path)).exists():
            added = ", ".join(SessionFolder.objects.values_list("path", flat=True)) or "none"
            raise ValueError(f"{folder} was never added. The added folders are: {added}.")
        inside = {"path__gte": f"{path}{os.sep}", "path__lt": f"{path}{chr(ord(os.sep) + 1)}"}
        SourceFile.objects.filter(**inside).delete()
        removed = store.delete(SourceSession.objects.filter(**inside))
        SessionFolder.objects.filter(path=str(path)).delete()
        return removed


def prune() -> int:
    """Removes the sessions that their tools have deleted, and returns how many."""
    with _one_at_a_time():
        return store.delete(SourceSession.objects.filter(file=None))


def uploads_dir() -> Path:
    return data_dir() / "uploads"


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """The system frees the lock when its holder ends, however it ends."""
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data_dir() / "sync.lock"):
        yield


def _discover(also: Iterable[Path]) -> dict[str, str]:
    """Each file, with its tool's name where its place tells that."""
    added = map(Path, SessionFolder.objects.values_list("path", flat=True))
    folders = [*added, uploads_dir(), *(folder.absolute() for folder in also)]
    found = {str(path): "" for folder in folders for path in files_in(folder)}
    return found | {str(path): name for name, source in SOURCES.items() for path in source.find()}


def _status(path: str | Path) -> os.stat_result | None:
    """`None` unless it is an ordinary file: to open a pipe would hang the sync."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slower)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _signature(path: str, source: str) -> str:
    companions = SOURCES[source].companions(Path(path)) if source in SOURCES else ()
    statuses = filter(None, map(_status, (path, *companions)))
    sizes = " ".join(f"{status.st_size}@{status.st_mtime_ns}" for status in statuses)
    return f"v{READERS_VERSION} {sizes}"


def _read(path: Path, source: str, report: SyncReport, *, whole: bool = False) -> list[int]:
    """Stores a file's sessions and returns their rows' keys. No fault in it stops the sync."""
    if (printable := str(path).encode(errors="replace").decode()) != str(path):
        report.problems.append(Problem(printable, "Its name is not valid text. Rename it."))
        return []
    report.files_read += 1
    file = SourceFile.objects.filter(path=str(path)).first()
    revisions = dict(file.sessions.values_list("key", "revision")) if file else {}
    file = file or SourceFile.objects.create(path=str(path))
    reading = Reading(path, {} if whole or not _is_current(file) else revisions)
    stored: list[int] = []
    # Taken before the read, so that a write during it shows as a change next time.
    file.source, file.error, file.signature = source, "", _signature(file.path, source)
    try:
        if not source:
            file.source = detect(path).name
            file.signature = _signature(file.path, file.source)
        for transcript in read_sessions(reading, SOURCES[file.source]):
            if transcript.entries:
                outcome, session = store.save(rows_of(transcript, path), file)
                report.sessions[outcome] += 1
                stored.append(session.pk)
                reading.unchanged.add(session.key)
        for key in revisions.keys() - reading.unchanged:
            _let_go(file.sessions.filter(key=key), report)
    except OperationalError:
        raise  # the store is at fault, not the file
    except OSError as error:
        file.error, file.signature = f"It cannot be read: {error.strerror or error}.", ""
    except TranscriptError as error:
        file.error = str(error)
    except Exception as error:
        file.error = f"Reading it failed: {error!r:.200}."
    file.skipped = dict(reading.skipped)
    file.save()
    return stored


def _is_current(file: SourceFile) -> bool:
    return file.signature.startswith(f"v{READERS_VERSION} ")


def _release(files: QuerySet[SourceFile], report: SyncReport) -> None:
    _let_go(SourceSession.objects.filter(file__in=files), report)
    files.delete()


def _let_go(sessions: QuerySet[SourceSession], report: SyncReport) -> None:
    """Tools purge old sessions unasked, so those are kept. A run is deleted on purpose."""
    transient = [name for name, source in SOURCES.items() if not source.outlives_file]
    report.sessions["removed"] += store.delete(sessions.filter(source__in=transient))
    report.sessions["archived"] += sessions.update(file=None, revision="")
