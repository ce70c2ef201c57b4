"""`sessions sync`, and the sync that every other subcommand starts with."""

from argparse import ArgumentParser
from collections.abc import Iterable

from django.db.models import Count

from compaction.context.text import count
from explorer.console.output import Output, figures, number
from explorer.explorations.models import SessionFolder, SourceSession
from explorer.explorations.sync.syncer import SyncReport, add_folder, forget_folder, prune, sync
from explorer.management.sessions.subcommand import Invocation, Subcommand
from explorer.transcripts.registry import label_of
from explorer.transcripts.survey import silent_stores

_PROBLEMS_SHOWN = 20


def sync_first(out: Output, folders: Iterable[str] = ()) -> SyncReport:
    for folder in folders:
        add_folder(folder)
    with out.progress("Reading transcripts") as progress:
        return sync(progress)


def mention_skipped(out: Output, report: SyncReport) -> None:
    if report.problems:
        out.note(f"{_skipped(report)} `context-explorer sessions sync` lists them.")


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--forget-dir", metavar="DIR", help="stop reading an added folder, and drop its sessions"
    )
    parser.add_argument(
        "--prune", action="store_true", help="drop the sessions that their tools have deleted"
    )


def _run(call: Invocation) -> None:
    report, out = call.synced, call.out
    if folder := call.options.forget_dir:
        forgotten = forget_folder(folder)
        report = sync()
        report.sessions["removed"] += forgotten
    if call.options.prune:
        report.sessions["removed"] += prune()
    totals = dict(
        SourceSession.objects.matching()
        .order_by("source")
        .values_list("source")
        .annotate(Count("pk"))
    )
    folders = list(SessionFolder.objects.values_list("path", flat=True))
    if call.options.json:
        stored = {"sessions": sum(totals.values()), "sources": totals, "folders": folders}
        out.json(stored | report.to_json())
        return
    if totals:
        rows = [(label_of(name), number(n)) for name, n in totals.items()]
        out.table(["Tool", *figures("Sessions")], rows)
        out.text()
    else:
        out.text("No transcripts were found. If yours are elsewhere, add --sessions-dir DIR.")
        for finding in silent_stores():
            out.text(str(finding), "yellow")
    changes = [f"{n:,} {what}" for what, n in report.sessions.items() if n and what != "unchanged"]
    outcome = ", ".join(changes) or "no change"
    out.text(f"Read {report.files_read:,} of {report.files:,} files: {outcome}.")
    for path in folders:
        out.text(f"Added folder: {path}", "dim")
    if report.problems:
        out.text(_skipped(report), "yellow")
    for problem in report.problems[:_PROBLEMS_SHOWN]:
        out.text(f"  {problem.path}: {problem}")
    if (more := len(report.problems) - _PROBLEMS_SHOWN) > 0:
        out.text(f"  and {more:,} more, which --json lists.")


def _skipped(report: SyncReport) -> str:
    counts = {"file": report.skipped_files, "record": report.skipped_lines}
    parts = [count(n, noun) for noun, n in counts.items() if n]
    return f"Skipped {' and '.join(parts)}."


SYNC = Subcommand("sync", "read new and changed transcripts", _run, _add_arguments)
