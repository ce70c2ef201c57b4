"""Finds the report that a user names: of a Run or a session, in the store or in a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from explorer.common.errors import NotFound, invalid_if
from explorer.explorations.lookup import AmbiguousSession, UnknownSession, is_file, resolve_argument
from explorer.explorations.models import ContentsRow, SourceSession
from explorer.runs.files.directory.fanout_log import FANOUT
from explorer.transcripts.base.files import Reading, TranscriptError, first_record
from explorer.transcripts.beats import end_of_beat
from explorer.transcripts.claude_code import reader as claude_code
from explorer.transcripts.registry import files_in, read_file, read_sessions
from explorer.transcripts.transcript import Entry, Transcript
from explorer.transcripts.umwelten import LIVE_SEGMENT, RUNS
from explorer.usage.session_report import SessionReport, Subagent

if TYPE_CHECKING:
    from explorer.runs.report.reports import RunReport


@dataclass(frozen=True, slots=True)
class Reported:
    report: SessionReport
    entries: Callable[[], Iterable[Entry]]
    """Only a replay needs them."""
    skipped: Mapping[str, int]

    @classmethod
    def of_session(cls, session: SourceSession) -> Self:
        skipped = session.file.skipped if session.file else {}
        return cls(stored_report(session), session.entries, skipped)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        skipped: Counter[str] = Counter()
        transcript = read_file(path, skipped)
        report = SessionReport.of(transcript, list(_subagents_beside(path, transcript)))
        return cls(report, lambda: transcript.entries, skipped)

    def go_to(self, beat: int) -> None:
        with invalid_if(ValueError):
            self.report.until = end_of_beat(list(self.entries()), beat)


def find_report(name: str, *, sync: Callable[[], object]) -> "Reported | RunReport":
    """A Run comes before a session whose id starts alike. `sync` precedes a look in the store."""
    path = Path(name).expanduser() if is_file(name) else Path(name)
    if is_file(name):
        return _run_report(name) if _is_run_export(path) else Reported.of_file(path.absolute())
    if path.name == FANOUT or path.suffix.lower() == ".zip":
        return _run_report(name)
    no_run = ""
    if not path.suffix and ":" not in name:
        try:
            return _run_report(name)
        except NotFound as error:
            no_run = f"{error}\n"
    sync()
    try:
        session = resolve_argument(name)
    except AmbiguousSession:
        raise
    except UnknownSession as error:
        raise NotFound(f"{no_run}{error}") from error
    return _run_report(session.key) if session.source == RUNS else Reported.of_session(session)


def _is_run_export(path: Path) -> bool:
    if path.is_dir():
        return (path / FANOUT).exists() or not (path / LIVE_SEGMENT).exists()
    if path.name == FANOUT or path.suffix.lower() == ".zip":
        return True
    return path.is_file() and {"runId", "fanout"} <= first_record(path).keys()


def _run_report(name: str) -> "RunReport":
    from explorer.runs.report.reports import RunReport  # It loads pydantic, which a session spares.

    return RunReport.named(name)


def stored_report(session: SourceSession) -> SessionReport:
    subagents = [Subagent(s.public_id, s.title, s.calls(copies=False)) for s in _below(session)]
    return SessionReport(
        session.public_id,
        session.title,
        session.calls(),
        ContentsRow.contents_of(session),
        subagents,
        session.copied_calls(),
    )


def _below(session: SourceSession) -> list[SourceSession]:
    """Its sub-agents, then theirs."""
    found: list[SourceSession] = []
    level = [session]
    while level:
        children = SourceSession.objects.filter(parent__in=level).exclude(pk=session.pk)
        level = list(children.only("public_id", "title").order_by("started_at", "pk"))
        found += level
    return found


def _subagents_beside(path: Path, parent: Transcript) -> Iterator[Transcript]:
    """Claude Code has them in the parent's own file, or in a folder of its name."""
    if parent.source != claude_code.NAME or parent.parent_id:
        return
    for file in [path, *files_in(path.with_name(parent.key) / "subagents")]:
        with suppress(TranscriptError, OSError):
            read = read_sessions(Reading(file), claude_code.SOURCE)
            yield from (transcript for transcript in read if transcript.id != parent.id)
