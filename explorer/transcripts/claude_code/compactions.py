"""Claude Code: the calls that wrote its summaries, which have no lines in the session."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from explorer.transcripts.base.files import Reading
from explorer.transcripts.base.source import files_under
from explorer.transcripts.calls import Call
from explorer.transcripts.claude_code import usage
from explorer.transcripts.claude_code.session_file import SessionFile

_SUBAGENT_TOOLS = {"Agent", "Task"}


def add_compaction_calls(file: SessionFile, subagents: Path) -> None:
    """Some versions give each a file among the sub-agents'. Later ones only add it to totals."""
    main = file.main
    summaries = [draft for draft in main.drafts if draft.kind == "compaction"]
    if not summaries:
        return
    for call in _calls_beside(file, subagents.glob("agent-acompact*.jsonl")):
        later = (draft for draft in summaries if draft.at and call.at and draft.at >= call.at)
        main.log.add(call._replace(purpose="compaction"), next(later, summaries[-1]).serial)
    # The totals take in the sub-agents, so without their files the rest cannot be told.
    if file.totals and (subagents.is_dir() or _SUBAGENT_TOOLS.isdisjoint(main.call_names.values())):
        _add_from_totals(file, _calls_beside(file, files_under(subagents, ".jsonl")))


def _add_from_totals(file: SessionFile, subagent_calls: list[Call]) -> None:
    main = file.main
    for (start, earlier), (end, totals) in pairwise([(0, {}), *file.totals]):
        drafts = [draft for draft in main.drafts if start <= draft.serial < end]
        summary = next((draft for draft in reversed(drafts) if draft.kind == "compaction"), None)
        times = [draft.at for draft in drafts if draft.at]
        if not summary or not times or (file.requested_by and not earlier):
            continue  # A fork's first totals take in its origin's.
        logged = [each.call for each in main.log.logged if start <= each.serial < end]
        logged += [c for c in subagent_calls if c.at and min(times) <= c.at <= max(times)]
        before = [each.call for each in main.log.logged if each.serial < summary.serial]
        model = before[-1].model if before else main.model
        start_over = earlier.get("startTime") != totals.get("startTime")
        name = main.requested_names.get(model, model).partition("[")[0]
        spent = usage.spent_between({} if start_over else earlier, totals, name)
        if call := usage.unlogged(spent, model, logged):
            main.log.add(call._replace(at=summary.at), summary.serial)


def _calls_beside(file: SessionFile, paths: Iterable[Path]) -> list[Call]:
    """The calls in these files, less those that they copied from this one."""
    known = {logged.call.id for logged in file.main.log.logged}
    logs = (SessionFile(Reading(path)).main.log for path in paths)
    return [each.call for log in logs for each in log.logged if each.call.id not in known]
