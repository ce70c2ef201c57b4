"""Brings the store up to date with the transcripts on disk, reading only the files that changed."""

import errno
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import Q, QuerySet
from filelock import FileLock, Timeout

from compaction.context.json_values import Json, known
from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid, Refusal
from explorer.common.startup import unusable_folder
from explorer.explorations.models import SessionFolder, SourceFile, SourceSession
from explorer.explorations.sync import kinship
from explorer.explorations.sync.discovery import changed_files, discover
from explorer.explorations.sync.parser import (
    ChangedFile,
    FileEnd,
    Parsed,
    parse_all,
)
from explorer.explorations.sync.recovery import recover_uploads
from explorer.explorations.sync.rows import Rows
from explorer.explorations.sync.writer import Writer, delete
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.registry import SOURCES, describe_skipped

Progress = Callable[[float, int], None]
"""Told how many of the changed files have been read, whole or in part, and how many there are."""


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
    """Every unresolved problem, including those that earlier syncs met."""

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


def sync(progress: Progress | None = None) -> SyncReport:
    """Reads what changed in the tools' folders, the added folders and the uploads.

    It blocks, and first waits for any other sync. A server uses `background.start_sync`.
    """
    with _one_at_a_time():
        recover_uploads()
        report = SyncReport()
        found = discover()
        _release(found.gone, report)
        _note_obstacles(found.obstacles)
        _read(changed_files(found.files), report, progress)
        report.files = len(found.files)
        report.problems = problems()
        return report


def sync_file(path: Path, progress: Progress | None = None) -> list[SourceSession]:
    """Stores the sessions of one file and returns them. Raises TranscriptError if it has none."""
    with _one_at_a_time():
        recover_uploads()
        path = path.absolute()
        stored = _read([ChangedFile(str(path), size=_size_of(path))], SyncReport(), progress)
        if not stored:
            files = SourceFile.objects.filter(path=str(path))
            error = files.values_list("error", flat=True).first()
            files.delete()
            raise TranscriptError(error or "It holds no conversation.")
        found = SourceSession.objects.in_bulk(stored).values()  # It minds SQLite's limits.
        return sorted(found, key=lambda session: (session.updated_at, session.pk), reverse=True)


def sync_changes(files: list[ChangedFile], *, wait: bool = True) -> bool:
    """Reads just these files. False if another sync is under way and this is not to `wait`."""
    try:
        with _one_at_a_time(wait=wait):
            recover_uploads()
            _read(files, SyncReport())
    except Timeout:
        return False
    return True


def problems() -> list[Problem]:
    files = SourceFile.objects.exclude(error="", skipped={}).order_by("path")
    return [Problem(*row) for row in files.values_list("path", "error", "skipped")]


def add_folder(folder: str | Path) -> Path:
    """Has every sync from now on search this folder, for transcripts of any tool."""
    path = Path(folder).expanduser().resolve()
    if not path.is_dir():
        raise Invalid(f"{folder} is not a folder. Name the one that holds the transcripts.")
    SessionFolder.objects.get_or_create(path=str(path))
    return path


def forget_folder(folder: str | Path) -> int:
    """Undoes `add_folder`. Returns how many sessions left the store; no file is touched."""
    path = Path(folder).expanduser().resolve()
    with _one_at_a_time():
        if not SessionFolder.objects.filter(path=str(path)).exists():
            added = ", ".join(SessionFolder.objects.values_list("path", flat=True)) or "none"
            raise Invalid(f"{folder} was never added. The added folders are: {added}.")
        inside = {"path__gte": f"{path}{os.sep}", "path__lt": f"{path}{chr(ord(os.sep) + 1)}"}
        SourceFile.objects.filter(**inside).delete()
        removed = delete(SourceSession.objects.filter(**inside))
        SessionFolder.objects.filter(path=str(path)).delete()
        return removed


def expect_file(path: Path) -> None:
    """Has the next sync read this file, whatever its name."""
    with _one_at_a_time():
        SourceFile.objects.get_or_create(path=str(path))


def forget_file(path: Path) -> int:
    """Deletes a file of ours. Returns how many sessions went with it, for being in no other."""
    with _one_at_a_time():
        held = SourceSession.objects.filter(path=str(path))
        sources = set(held.values_list("source", flat=True))
        exports = [name for name in sources if not SOURCES[name].locate]
        SourceFile.objects.filter(path=str(path)).delete()
        may_hold_them = Q(source__in=exports) | Q(source__in=sources, sessions=None)
        alike = SourceFile.objects.filter(may_hold_them).order_by("-pk").distinct()
        others = [ChangedFile(f.path, size=size) for f in alike if (size := _size_of(Path(f.path)))]
        # One with the same text takes a session over, Digest and all. An older one starts afresh.
        _read(others, report := SyncReport())
        removed = delete(held.all())
        if removed and report.sessions["duplicate"]:
            _read(others, report)
        path.unlink(missing_ok=True)
        return max(removed - report.sessions["added"], 0)


def prune() -> int:
    """Removes the sessions that their tools have deleted, and returns how many."""
    with _one_at_a_time():
        return delete(SourceSession.objects.filter(file=None))


@contextmanager
def _one_at_a_time(*, wait: bool = True) -> Iterator[None]:
    """Holds the sync lock, which the system frees however this process ends."""
    path = data_dir() / "sync.lock"
    with ExitStack() as held:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(path, blocking=wait))
        except Timeout:
            raise
        except OSError as error:
            if error.errno == errno.EROFS or not os.path.lexists(path):
                raise Refusal(unusable_folder(path.parent, error)) from error
            raise Refusal(
                f"Cannot open the lock {path}: {error.strerror}. A command run with sudo may have "
                "left it. It holds no data: delete it and try again."
            ) from error
        yield


def _read(
    files: list[ChangedFile], report: SyncReport, progress: Progress | None = None
) -> list[int]:
    """Stores the sessions of these files, and returns the keys of their rows."""
    writer = Writer()
    file_ids = dict(SourceFile.objects.values_list("path", "pk")) if files else {}
    stored: list[int] = []

    def tell(share: float) -> None:
        if progress:
            progress(report.files_read + share, len(files))

    with closing(parse_all(files)) as results:
        for file in files:
            tell(0)
            stored += _store_file(writer, file, file_ids.get(file.path), results, report, tell)
            report.files_read += 1
    writer.flush()
    kinship.link()
    tell(0)
    return stored


def _store_file(
    writer: Writer,
    file: ChangedFile,
    known_id: int | None,
    results: Iterator[Parsed],
    report: SyncReport,
    tell: Callable[[float], None],
) -> list[int]:
    unread = {"path": file.path, "source": "", "signature": "", "error": "", "skipped": {}}
    file_id = known_id or writer.save_file(None, **unread)
    stored = []
    while not isinstance(result := next(results), FileEnd):
        if not isinstance(result, Rows):
            tell(result)
            continue
        # A bare copy is no new session, but one that is stored may have a Digest, or be saved.
        if result.is_only_seed and not SourceSession.objects.filter(file=file_id).exists():
            continue
        outcome, pk = writer.save(result, file_id, is_reread=file.is_reread)
        report.sessions[outcome] += 1
        stored.append(pk)
    if known_id and not result.error:
        had = SourceSession.objects.filter(file=file_id).values_list("pk", "key")
        for pk in {pk for pk, key in had if key not in result.unchanged}.difference(stored):
            _let_go(SourceSession.objects.filter(pk=pk), report)
    writer.save_file(
        file_id,
        path=file.path,
        source=result.source,
        signature=result.signature,
        error=result.error,
        skipped=result.skipped,
    )
    return stored


def _size_of(path: Path) -> int:
    return path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 (it never raises)


def _note_obstacles(obstacles: dict[str, str]) -> None:
    """They are stored as files that were skipped, so that they are listed wherever those are."""
    for path, reason in obstacles.items():
        if not SourceFile.objects.filter(path=path, error=reason).exists():
            SourceFile.objects.update_or_create(path=path, defaults={"error": reason})


def _release(gone: list[int], report: SyncReport) -> None:
    for pk in gone:
        _let_go(SourceSession.objects.filter(file=pk), report)
        SourceFile.objects.filter(pk=pk).delete()
    if report.sessions["archived"]:  # a file passed over as a duplicate may now be the only copy
        SourceFile.objects.filter(sessions=None, error="").update(signature="")


def _let_go(sessions: QuerySet[SourceSession], report: SyncReport) -> None:
    """Archives sessions whose file is gone, since tools purge them unasked. Runs are removed."""
    transient = [name for name, source in SOURCES.items() if not source.outlives_file]
    report.sessions["removed"] += delete(sessions.filter(source__in=transient))
    report.sessions["archived"] += sessions.update(file=None, revision="")
