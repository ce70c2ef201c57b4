import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.console import command
from explorer.console.database import open_database
from explorer.console.output import Output
from explorer.runs.files.transfer.exports import export_to
from explorer.runs.store.runs import find_run


class Command(command.Command):
    help = "Write a run's session files to a folder or a zip. Prints where they went."
    json_help = "print {id, path}"
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", metavar="RUN", help="a run's id, or the start of one")
        parser.add_argument(
            "target",
            metavar="DIR",
            nargs="?",
            type=Path,
            help="a folder, or a name ending in .zip (default: the run's id, in this folder). "
            "A folder that holds other files gets a new folder inside it.",
        )

    def run(self, options: Namespace, out: Output) -> None:
        open_database(to_read=True)
        run = find_run(options.run)
        path = str(export_to(run, Path(options.target or run.id).expanduser().absolute()))
        out.document(json.dumps({"id": run.id, "path": path}) if options.json else path)
