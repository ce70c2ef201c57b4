"""Finds the report that a user names: a stored session's, or a Run's, stored or exported."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.common.errors import NotFound
from explorer.explorations.lookup import AmbiguousSession, UnknownSession, resolve_argument
from explorer.explorations.models import ContentsRow, SourceSession
from explorer.runs.files.directory.fanout_log import FANOUT
from explorer.transcripts.stores import is_file
from explorer.transcripts.umwelten import RUNS
from explorer.usage.reported import Reported
from explorer.usage.session_report import SessionReport, Subagent

if TYPE_CHECKING:
    from explorer.runs.report.reports import RunReport


def find_report(name: str, *, sync: Callable[[], object]) -> "Reported | RunReport":
    """A Run comes before a session whose id starts alike. `sync` precedes a look in the store."""
    path = Path(name)
    if is_file(name) or path.name == FANOUT or path.suffix.lower() == ".zip":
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
    if session.source == RUNS:
        return _run_report(session.key)
    return Reported(stored_report(session), session.entries, session.skipped)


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
