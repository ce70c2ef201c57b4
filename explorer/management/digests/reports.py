"""`sessions analyze`, and `sessions digest overview | stats | topics | patterns | knowledge`"""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence

from rich.text import Text

from compaction import Usage
from compaction.context.json_values import Json
from explorer.common.figures import dollars
from explorer.console.output import Output, figures, number, one_line, plain
from explorer.digests import insights
from explorer.digests.models import OUTCOMES
from explorer.management.digests.search import NO_DIGESTS
from explorer.management.sessions.subcommand import Invocation, add_filters, filtered, positive

_BAR_WIDTH = 24


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=positive, default=15, help="rows in a list (default 15)")
    add_filters(parser)


def add_analyze_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--type", choices=_ANALYSES, default="topics", help="default topics")
    add_arguments(parser)


def analyze(call: Invocation) -> None:
    _ANALYSES[call.options.type](call)


def overview(call: Invocation) -> None:
    found = insights.overview(_sessions(call), call.options.limit)
    _show(call, found, _stats, _activity, _topics, _tools, _patterns, _recent)


def stats(call: Invocation) -> None:
    _show(call, insights.stats(_sessions(call)), _stats)


def topics(call: Invocation) -> None:
    _show(call, insights.topics(_sessions(call), call.options.limit), _topics)


def tools(call: Invocation) -> None:
    _show(call, insights.tools(_sessions(call), call.options.limit), _tools)


def patterns(call: Invocation) -> None:
    _show(call, insights.patterns(_sessions(call), call.options.limit), _patterns)


def knowledge(call: Invocation) -> None:
    projects, out = insights.knowledge(_sessions(call), call.options.limit), call.out
    if call.options.json:
        out.json(projects)
        return
    for project in projects:
        out.text(project.get("project", "No project"), "bold")
        for item in project["items"]:
            marks = [item["sessionId"], f"beat {item['beat']}" if "beat" in item else "unchecked"]
            marks += ["stale"] * item["stale"] + [f"in {item.get('knownIn')}"] * ("knownIn" in item)
            out.text(Text.assemble(plain(f"- {item['text']}  "), plain(", ".join(marks), "dim")))
        out.text()
    if not projects:
        out.text("No facts or learnings yet. `context-explorer sessions digest build` finds them.")


_ANALYSES = {"topics": topics, "tools": tools, "patterns": patterns}


def _sessions(call: Invocation) -> insights.Sessions:
    return filtered(call.options).top_level()


def _show(call: Invocation, found: Json, *sections: Callable[[Output, Json], None]) -> None:
    if call.options.json:
        call.out.json(found)
        return
    for section in sections:
        section(call.out, found)
    if sections != (_tools,) and not _sessions(call).filter(digest__isnull=False).exists():
        call.out.text(NO_DIGESTS)


def _stats(out: Output, found: Json) -> None:
    states, usage = found["states"], Usage.from_json(found["usage"])
    tokens = f"{number(usage.prompt)} tokens in and {number(usage.output)} out"
    out.facts(
        {
            "Sessions": f"{found['sessions']:,}, with {found['beats']:,} beats",
            "Digested": number(states["digested"]),
            "Indexed only": number(states["indexed"]),
            "Stale": number(states["stale"]),
            "No digest": number(states["none"]),
            "Not read whole": number(found["abridged"]),
            "Facts": number(found["facts"]),
            "Written by": ", ".join(f"{name} ×{n:,}" for name, n in found["models"].items()),
            "They took": f"{tokens}, {dollars(usage.cost_usd)}" if found["digests"] else "",
        }
    )
    out.text()


def _activity(out: Output, found: Json) -> None:
    spans = [{"name": span["from"], **span} for span in found["activity"]["spans"]]
    _bars(out, "Active from", spans)


def _topics(out: Output, found: Json) -> None:
    _bars(out, "Topic", found["topics"])
    _bars(out, "Tag", found["tags"])


def _tools(out: Output, found: Json) -> None:
    _bars(out, "Tool", found["tools"], "calls")
    if not found["tools"]:
        out.text("No session called a tool.\n")


def _patterns(out: Output, found: Json) -> None:
    rows = [
        [kind["name"], *map(number, [kind["sessions"], *kind["outcomes"].values()])]
        for kind in found["solutionTypes"]
    ]
    if rows:
        out.table(["Kind", *figures("Sessions", *map(str.capitalize, OUTCOMES.values()))], rows)
        out.text()
    _bars(out, "Language", found["languages"])
    _bars(out, "Tags seen together", found["tagPairs"])
    _bars(out, "Tags of unfinished work", found["unfinishedTags"])


def _recent(out: Output, found: Json) -> None:
    for digest in found["recent"]:
        marks = f"  {OUTCOMES[digest['success']]}{', stale' * digest['stale']}"
        out.text(Text.assemble(plain(one_line(digest["title"], 80), "bold"), (marks, "dim")))
        out.text(f"  {one_line(digest['summary'])}")


def _bars(out: Output, heading: str, rows: Sequence[Json], figure: str = "sessions") -> None:
    if not rows:
        return
    most = max(row[figure] for row in rows) or 1
    lengths = (-(-row[figure] * _BAR_WIDTH // most) for row in rows)
    cells = (
        (one_line(row["name"], 60), number(row[figure]), Text("▇" * length, "blue"))
        for row, length in zip(rows, lengths, strict=True)
    )
    out.table([heading, *figures(figure.capitalize()), ""], cells)
    out.text()
