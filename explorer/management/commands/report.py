import json
from argparse import ArgumentParser, Namespace

from django.template.defaultfilters import pluralize

from explorer.console import command
from explorer.console.output import Output, one_line


class Command(command.Command):
    help = "Show what a run's answers and probes cost, and what the cache saved."
    json_help = ""

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "run",
            metavar="RUN",
            help="a run's id or the start of one, a fanout.jsonl, or an exported folder or zip",
        )
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument("--json", action="store_true", help="print totals, turns and calls")
        formats.add_argument("--csv", action="store_true", help="print one row a call")

    def run(self, options: Namespace, out: Output) -> None:
        # These bring in pydantic, which the list of commands starts faster without.
        from explorer.runs.report.formats import TABLE_HEADINGS, report_csv, report_json, table_rows
        from explorer.runs.report.reports import Report

        report = Report.named(options.run)
        if options.json or options.csv:
            out.document(report_csv(report) if options.csv else json.dumps(report_json(report)))
            return
        turns = f"{len(report.turns):,} turn{pluralize(len(report.turns))}"
        last = report.turns[-1]
        size = last.switches[-1].tokens_after if last.switches else last.context_tokens_after
        costs = (f"{t.label} cost: {t.cost.as_dollars}." for t in (report.answers, report.fanouts))
        out.text(f"{one_line(report.title)} ({turns}, {size:,} tokens in context)", "bold")
        out.figure_table(TABLE_HEADINGS, list(table_rows(report)))
        out.text("\n".join(["", " ".join(costs), report.savings_text, *report.notes]))
