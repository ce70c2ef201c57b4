"""`sessions list`"""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator

from rich.table import Column

from compaction.context.json_values import Json
from explorer.common.figures import percent
from explorer.console.output import number, one_line, utc_time
from explorer.explorations.lookup import short_id
from explorer.explorations.models import ORDERS, RECENT_DAYS, SourceSession
from explorer.management.sessions.subcommand import (
    Invocation,
    Subcommand,
    add_filters,
    filtered,
    positive,
)
from explorer.transcripts.survey import silent_stores

Children = dict[int | None, list[SourceSession]]

_WIDE = 150
_COLUMNS = {
    "Id": 0, "Updated": 60, "Tool": 100, "Project": 120,
    "Beats": 90, "Tool calls": _WIDE, "Output": _WIDE, "Full": 70, "Cost": 70, "Title": 0,
}  # fmt: skip
"""Each column, with the least terminal width at which it is shown."""
_FIGURES = ("Beats", "Tool calls", "Output", "Full", "Cost")


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help=f"everything, not only the last {RECENT_DAYS} days"
    )
    add_filters(parser)
    parser.add_argument("--sort", choices=ORDERS, default="newest", help="which come first")
    parser.add_argument("--limit", type=positive, help="only the first LIMIT sessions")


def _run(call: Invocation) -> None:
    options, out = call.options, call.out
    chosen = (
        filtered(options, None if options.all else RECENT_DAYS)
        .top_level()
        .sorted_by(options.sort)[: options.limit]
    )
    children: Children = defaultdict(list)
    for subagent in SourceSession.objects.matching().exclude(parent=None).defer("files").reverse():
        children[subagent.parent_id].append(subagent)
    sessions = list(chosen.defer("files"))
    if options.json:
        out.json([_to_json(session, children) for session in sessions])
    elif sessions:
        _table(call, [row for session in sessions for row in _nested(session, children)])
    elif older := filtered(options).top_level().count():
        out.text(f"No session in the last {RECENT_DAYS} days. --all lists {older:,} older.")
    else:
        out.text("No sessions were found. If yours are elsewhere, add --sessions-dir DIR.")
        for finding in silent_stores(options.source or ""):
            out.text(str(finding), "yellow")


def _to_json(session: SourceSession, children: Children) -> Json:
    subagents = [_to_json(child, children) for child in children.get(session.pk, ())]
    return session.to_json() | ({"subagents": subagents} if subagents else {})


def _nested(
    session: SourceSession, children: Children, depth: int = 0
) -> Iterator[tuple[SourceSession, int]]:
    yield session, depth
    for child in children.get(session.pk, ()):
        yield from _nested(child, children, depth + 1)


def _table(call: Invocation, sessions: list[tuple[SourceSession, int]]) -> None:
    width = call.out.width
    shown = [heading for heading, least in _COLUMNS.items() if width >= least]
    columns = [
        Column(heading, no_wrap=True, justify="right" if heading in _FIGURES else "left")
        for heading in shown
    ]
    columns[-1].ratio = 1
    rows = (_cells(session, depth, wide=width >= _WIDE) for session, depth in sessions)
    call.out.table(columns, ([cells[heading] for heading in shown] for cells in rows))


def _cells(session: SourceSession, depth: int, *, wide: bool) -> dict[str, str]:
    return {
        "Id": short_id(session),
        "Updated": utc_time(session.updated_at)[: None if wide else 10],
        "Tool": session.source,
        "Project": one_line(session.project_name, 24 if wide else 12),
        "Beats": number(session.beat_count),
        "Tool calls": number(session.tool_calls),
        "Output": number(session.output_tokens),
        "Full": percent(session.fullness) if session.fullness else "–",
        "Cost": session.cost.as_rough_dollars if session.cost else "–",
        "Title": "  " * (depth - 1) + "└ " * bool(depth) + one_line(session.title, 80),
    }


LIST = Subcommand("list", "list sessions, the newest first", _run, _add_arguments)
