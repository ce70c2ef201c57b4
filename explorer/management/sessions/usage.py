"""`sessions usage`"""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from datetime import datetime

from rich.table import Column

from compaction.context.text import count
from explorer.common.errors import Invalid
from explorer.common.figures import amount, rough_dollars
from explorer.console.output import Output, figures, number, one_line
from explorer.explorations.lookup import short_id
from explorer.explorations.usage.overall import GROUPINGS, OverallReport
from explorer.explorations.usage.rankings import Ranked
from explorer.explorations.usage.scope import Scope, moment_of
from explorer.management.sessions.subcommand import (
    Invocation,
    Subcommand,
    add_filters,
    chosen_project,
)
from explorer.usage.items import path_end

_SHOWN = 5


def _add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", choices=GROUPINGS, default="day", help="what to total by (default: day, in UTC)")
    add("--since", type=_moment, metavar="WHEN", help="a date in UTC (2026-01-31), 24h, 7d or 4w")
    add_filters(parser)
    add("--csv", action="store_true", help="print one row a group")


def _moment(text: str) -> datetime:
    try:
        return moment_of(text)
    except ValueError as error:
        remedy = "a date such as 2026-01-31, or an age such as 24h, 7d or 4w"
        raise ArgumentTypeError(f"{text!r} is not {remedy}") from error


def _run(call: Invocation) -> None:
    options, out = call.options, call.out
    if options.json and options.csv:
        raise Invalid("Choose one of --json and --csv.")
    since = options.since or (options.days and moment_of(f"{min(options.days, 9999)}d"))
    report = OverallReport(Scope(since, chosen_project(options), options.source or ""), options.by)
    if options.json:
        out.json(report.to_json())
    elif options.csv:
        out.document(report.to_csv())
    elif report.total.count:
        _print(out, report)
    elif report.scope != Scope():
        out.text("No model call matches these filters. Leave them out to see every one.")
    else:
        out.text(
            "No model calls were found. If your sessions are elsewhere, add --sessions-dir DIR."
        )


def _print(out: Output, report: OverallReport) -> None:
    rankings = report.rankings
    out.text(f"Usage by {report.by}" + " (UTC)" * (report.by == "day"), "bold")
    out.figure_table(report.total.headings, report.table_rows())
    broken = [each for _, each in rankings.breaks]
    _ranking(out, "Costliest sessions", ("Cost", "Prompt", "Title", "Project"), rankings.sessions)
    _ranking(out, "Costliest cache breaks", ("Extra", "Read again", "Title", "Cause"), broken)
    _ranking(out, "Costliest files", ("Est. cost", "Carried", "File", "Project"), rankings.files)
    out.text()
    if rankings.break_count:
        extra = f", for about {rough_dollars(rankings.break_usd)} extra" * bool(rankings.break_usd)
        breaks, tokens = count(rankings.break_count, "cache break"), amount(rankings.break_tokens)
        out.text(f"{breaks} had {tokens} tokens read again{extra}.")
    out.text("\n".join([*report.notes, "Costs are as the tool recorded them, or at list prices."]))


def _ranking(out: Output, heading: str, columns: Sequence[str], ranked: Sequence[Ranked]) -> None:
    """`columns` name the cost, the tokens, the label and the detail."""
    if not ranked:
        return
    out.text(f"\n{heading}", "bold")
    ids = [Column("Id", no_wrap=True)] if ranked[0].session else []
    rows = (
        [
            rough_dollars(each.usd),
            number(each.tokens),
            *([short_id(each.session)] if each.session else []),
            *(one_line(path_end(text, 50), 50) for text in (each.label, each.detail)),
        ]
        for each in ranked[:_SHOWN]
    )
    texts = (Column(name, overflow="fold") for name in columns[2:])
    out.table([*figures(*columns[:2]), *ids, *texts], rows)


USAGE = Subcommand("usage", "total the tokens and cost of all sessions", _run, _add_arguments)
