import json
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from compaction.context.json_values import known
from compaction.context.text import count
from explorer.common.errors import Invalid
from explorer.common.threads import on_own_loop
from explorer.console import command
from explorer.console.output import Output, one_line
from explorer.management.session_report import print_estimates, print_report
from explorer.management.sessions.subcommand import add_sessions_dir, positive
from explorer.management.subjects import chosen_report, note_skipped
from explorer.usage import replay
from explorer.usage.reported import Reported

if TYPE_CHECKING:
    from explorer.runs.report.reports import RunReport

_LIVE = timedelta(hours=1)


class Command(command.Command):
    help = (
        "Show what fills a session's context, what it cost and where its cache broke; or what a "
        "run's answers and probes cost, and what the cache saved."
    )
    json_help = ""
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "run",
            nargs="?",
            metavar="FILE|ID",
            help="a transcript file or a session's id; a run's id or the start of one, a "
            "fanout.jsonl, or an exported folder or zip (default: this folder's newest session)",
        )
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument("--json", action="store_true", help="print the whole report as JSON")
        formats.add_argument("--csv", action="store_true", help="print one row a call")
        add("--beat", type=int, help="show a session's context at this beat's last call")
        add(
            "--what-if",
            action="store_true",
            help="estimate what compacting would have saved, and when it would pay back now",
        )
        add("--strategy", metavar="ID", help=f"for --what-if (default {replay.STRATEGY})")
        add("--threshold", type=positive, metavar="TOKENS", help="for --what-if: where to compact")
        add_sessions_dir(parser)

    def run(self, options: Namespace, out: Output) -> None:
        options.what_if = bool(options.what_if or options.strategy or options.threshold)
        if options.csv and (options.what_if or options.beat is not None):
            raise Invalid("--csv lists every call, so it does not go with --beat or --what-if.")
        found = chosen_report(options, out)
        if isinstance(found, Reported):
            _session(found, options, out)
        else:
            _run(found, options, out)


def _session(found: Reported, options: Namespace, out: Output) -> None:
    report = found.report
    if options.run is None:
        out.note(f"The newest session here: {report.session_id}")
    note_skipped(out, found.skipped)
    if options.beat is not None:
        found.go_to(options.beat)
    if options.csv:
        out.document(report.to_csv())
        return
    now, strategy = datetime.now(UTC), options.strategy or replay.STRATEGY
    is_live = report.contents.is_counted and report.called_since(now - _LIVE)
    outlook = past = None
    if options.what_if or is_live:
        session = list(found.entries()), report.calls, report.contents
        outlook = on_own_loop(replay.outlook, *session, now, strategy)
        if options.what_if:
            past = on_own_loop(replay.replay, *session, strategy, options.threshold)
    if options.json:
        estimates = known(
            compactingNow=outlook and outlook.to_json(), whatIf=past and past.to_json()
        )
        out.json(report.to_json() | estimates)
        return
    print_report(out, report)
    if outlook or past:
        print_estimates(out, outlook, past)
    if report.contents.is_counted and not past:
        out.note("Add --what-if to see what compacting would have saved.")


def _run(report: "RunReport", options: Namespace, out: Output) -> None:
    if options.what_if or options.beat is not None:
        raise Invalid("--beat and --what-if are for a coding tool's session, and this is a run.")
    if options.json or options.csv:
        out.document(report.to_csv() if options.csv else json.dumps(report.to_json()))
        return
    last = report.turns[-1]
    size = last.switches[-1].tokens_after if last.switches else last.context_tokens_after
    costs = (f"{t.label} cost: {t.cost.as_dollars}." for t in (report.answers, report.fanouts))
    turns = count(len(report.turns), "turn")
    out.text(f"{one_line(report.title)} ({turns}, {size:,} tokens in context)", "bold")
    out.figure_table(report.total.headings, report.table_rows())
    out.text("\n".join(["", " ".join(costs), report.savings_text, *report.notes]))
