import io
import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from explorer.common.errors import Refusal
from explorer.runs.files.directory import disk
from explorer.runs.files.transfer.exports import export_folder, is_free_for, write_zip
from explorer.runs.models import Run
from explorer.runs.store.runs import find_run


class Command(BaseCommand):
    help = "Write a run's session files to a folder or a zip. Prints where they went."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run", metavar="RUN", help="a run's id, or the start of one")
        parser.add_argument(
            "target",
            metavar="DIR",
            nargs="?",
            type=Path,
            help="a folder, or a name ending in .zip (default: the run's id, in this folder). "
            "A folder that holds other files gets a new folder inside it.",
        )
        parser.add_argument("--json", action="store_true", help="print {id, path}")

    def handle(self, *args: Any, run: str, target: Path | None, **options: Any) -> None:
        try:
            found = find_run(run)
            path = _export(found, Path(target or found.id).expanduser().absolute())
        except Refusal as refusal:
            raise CommandError(refusal) from None
        except OSError as error:
            raise CommandError(f"The export could not be written: {error}") from None
        as_json = json.dumps({"id": found.id, "path": str(path)})
        self.stdout.write(as_json if options["json"] else str(path))


def _export(run: Run, path: Path) -> Path:
    if path.suffix.lower() == ".zip":
        if path.exists():
            raise Refusal(f"{path} already exists. Delete it, or choose another name.")
        write_zip([run], archive := io.BytesIO())
        path.parent.mkdir(parents=True, exist_ok=True)
        disk.replace(path, archive.getvalue())
        return path
    if path.is_file():
        raise Refusal(f"{path} is a file. Name a folder, or a new file ending in .zip.")
    if path.name != run.id and not is_free_for(run, path):
        path /= run.id
    export_folder(run, path)
    return path
