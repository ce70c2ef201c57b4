import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from explorer.common.errors import Refusal
from explorer.console.output import Output, one_line
from explorer.runs.store.runs import find_run

if TYPE_CHECKING:
    from explorer.runs.report.reports import Report


class Command(BaseCommand):
    help = "Show what a run's answers and probes cost, and what the cache saved."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "run",
            metavar="RUN",
            help="a run's id or the start of one, a fanout.jsonl, or an exported folder or zip",
        )
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument("--json", action="store_true", help="print totals, turns and calls")
        formats.add_argument("--csv", action="store_true", help="print one row a call")

    def handle(self, *args: Any, run: str, **options: Any) -> None:
        from explorer.runs.report.formats import report_csv, report_json

        try:
            report = _report(run)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        if options["json"]:
            self.stdout.write(json.dumps(report_json(report)))
        elif options["csv"]:
            self.stdout.write(report_csv(report).replace("\r\n", "\n"))
        else:
            self._print(report)

    def _print(self, report: "Report") -> None:
        from explorer.runs.report.formats import TABLE_HEADINGS, table_rows

        turns = f"{len(report.turns):,} turn{pluralize(len(report.turns))}"
        last = report.turns[-1]
        size = last.switches[-1].tokens_after if last.switches else last.context_tokens_after
        costs = (f"{t.label} cost: {t.cost.as_dollars}." for t in (report.answers, report.fanouts))
        out = Output(self)
        out.text(f"{one_line(report.title)} ({turns}, {size:,} tokens in context)", "bold")
        out.figure_table(TABLE_HEADINGS, list(table_rows(report)))
        out.text("\n".join(["", " ".join(costs), report.savings_text, *report.notes]))


def _report(text: str) -> "Report":
    from explorer.runs.report.reports import Report

    path = Path(text).expanduser()
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return Report.of_file(path)
    # An export is named by its run's id, and the run is the newer of the two.
    try:
        return Report.of_run(find_run(text).id)
    except Refusal:
        if not text or not path.is_dir():
            raise
    return Report.of_file(path)
