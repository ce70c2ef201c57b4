import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from explorer.common.errors import Refusal

_OUTCOMES = {
    "imported": "Imported",
    "copied": "Its id is taken here, so imported as",
    "present": "Already here as",
}


class Command(BaseCommand):
    help = (
        "Bring an exported folder or zip back as a run. It also reads the directories of the "
        "TypeScript original, and never changes a run that is already here."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path", metavar="DIR", type=Path, help="a run's folder, a folder of runs, or a zip"
        )
        parser.add_argument("--json", action="store_true", help="print the runs as JSON")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from explorer.runs.files.transfer.imports import import_runs

        try:
            imported = import_runs(Path(path).expanduser())
        except (Refusal, OSError) as error:
            raise CommandError(f"{error} Nothing was imported.") from None
        runs = [
            {
                "id": i.run.id,
                "title": i.run.title,
                "turnCount": i.run.turn_count,
                "outcome": i.outcome,
            }
            for i in imported
        ]
        if options["json"]:
            self.stdout.write(json.dumps({"runs": runs}))
            return
        for each in imported:
            run = each.run
            turns = f"{run.turn_count} turn{pluralize(run.turn_count)}"
            self.stdout.write(f"{_OUTCOMES[each.outcome]} {run.id}: {run.title!r}, {turns}.")
