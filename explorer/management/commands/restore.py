import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.conf import settings

from compaction.context.json_values import known
from compaction.context.text import count
from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid, Refusal
from explorer.common.startup import set_up_django
from explorer.console import command
from explorer.console.output import Output, one_line


class Command(command.Command):
    help = (
        "Bring back the runs that a lost or damaged database lacks, from their directories. "
        "A damaged database is set aside, and nothing is deleted."
    )
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--backup", type=Path, metavar="FILE", help="start from this copy of the database")
        add("--data-dir", metavar="DIR", help="in place of CONTEXT_EXPLORER_DIR")

    def run(self, options: Namespace, out: Output) -> None:
        if options.data_dir:
            _use_folder(options.data_dir)
        set_up_django()
        from explorer.runs.files.transfer.restoration import restore

        done = restore(options.backup and options.backup.expanduser())
        if options.json:
            runs = [each.to_json() for each in done.runs]
            set_aside = done.set_aside and str(done.set_aside)
            out.json(known(runs=runs, setAside=set_aside, problems=done.problems))
        else:
            if done.set_aside:
                out.text(f"The old database is kept as {done.set_aside}")
            for each in done.runs:
                later = " (it went on after the backup)" if each.outcome == "copied" else ""
                out.text(f"{each.run.id}  {one_line(str(each.run))}{later}")
            out.text(f"Restored {count(len(done.runs), 'run')}.")
        if done.problems:
            left = count(len(done.problems), "run")
            raise Refusal("\n".join([f"{left} could not be restored:", *done.problems]))


def _use_folder(folder: str) -> None:
    os.environ["CONTEXT_EXPLORER_DIR"] = folder
    if not data_dir().is_dir():
        raise Invalid(f"There is no folder {data_dir()}.")
    if data_dir() != settings.DATA_DIR:  # manage.py loads the settings before any command.
        raise Invalid("With manage.py, set CONTEXT_EXPLORER_DIR in place of --data-dir.")
