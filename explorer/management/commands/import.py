import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from compaction.context.text import count
from explorer.common.errors import Refusal
from explorer.console import command
from explorer.console.output import Output

_OUTCOMES = {
    "imported": "Imported",
    "copied": "Its id is taken here, so imported as",
    "present": "Already here as",
}


class Command(command.Command):
    help = (
        "Bring an exported folder or zip back as a run. It also reads the directories of the "
        "TypeScript original, and never changes a run that is already here."
    )
    json_help = "print the runs as JSON"

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", metavar="DIR", type=Path, help="a run's folder, a folder of runs, or a zip"
        )

    def run(self, options: Namespace, out: Output) -> None:
        from explorer.runs.files.transfer.imports import import_runs

        try:
            imported = import_runs(Path(options.path).expanduser())
        except (Refusal, OSError) as error:
            raise Refusal(f"{error} Nothing was imported.") from None
        if options.json:
            out.document(json.dumps({"runs": [each.to_json() for each in imported]}))
            return
        for each in imported:
            run, turns = each.run, count(each.run.turn_count, "turn")
            out.document(f"{_OUTCOMES[each.outcome]} {run.id}: {run.title!r}, {turns}.")
