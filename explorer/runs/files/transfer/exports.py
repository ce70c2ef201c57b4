"""Exporting runs as a folder or a zip, from the database rather than from their directories."""

import io
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.http import HttpResponse

from explorer.common.errors import Refusal
from explorer.runs.files.directory import disk, layout
from explorer.runs.models import Run
from explorer.web.http import download

_DRAFT = ".export.draft"


def export_to(run: Run, path: Path) -> Path:
    """Write a zip or a folder, and return its path. A folder in use gets a subfolder."""
    try:
        return _export(run, path)
    except OSError as error:
        raise Refusal(
            f"Cannot write the export to {path}: {error.strerror or error}. "
            "Mend that, or name another place."
        ) from error


def _export(run: Run, path: Path) -> Path:
    if path.suffix.lower() == ".zip":
        if path.exists():
            raise Refusal(f"{path} already exists. Delete it, or choose another name.")
        write_zip([run], archive := io.BytesIO())
        with _made(path.parent):
            disk.replace(path, archive.getvalue())
        return path
    if path.is_file():
        raise Refusal(f"{path} is a file. Name a folder, or a new file ending in .zip.")
    if path.name != run.id and not is_free_for(run, path):
        path /= run.id
    export_folder(run, path)
    return path


def export_folder(run: Run, folder: Path) -> None:
    """Write into a new or empty folder, or bring an earlier export of this run up to date."""
    files = _files(run)
    if not is_free_for(run, folder):
        raise Refusal(f"{folder} holds other files. Name a new or empty folder.")
    draft = folder / _DRAFT
    with _made(folder):
        try:
            layout.write_folder(draft, files)
            # meta.json first: it marks the folder as this run's, should we be killed in between.
            for name in reversed(files):
                (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    layout.write_folder(folder, files)  # Only drops what is left of an earlier export.


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make the folder and its parents, and take the new ones away again if the block fails."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for each in new:
            with suppress(OSError):
                each.rmdir()
        raise


def is_free_for(run: Run, folder: Path) -> bool:
    empty = not folder.exists() or all(each.name == _DRAFT for each in folder.iterdir())
    return empty or layout.read_meta(folder).get("sessionId") == run.id


def write_zip(runs: Sequence[Run], file: IO[bytes]) -> None:
    """One folder for each run, named by its id."""
    with zipfile.ZipFile(file, "w") as archive:
        for run in runs:
            changed = max(run.updated_at.timetuple()[:6], (1980, 1, 1, 0, 0, 0))
            for name, content in _files(run).items():
                entry = zipfile.ZipInfo(f"{run.id}/{name}", changed)
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def zip_response(runs: Sequence[Run]) -> HttpResponse:
    write_zip(runs, archive := io.BytesIO())
    name = f"run-{runs[0].id}.zip" if len(runs) == 1 else f"{len(runs)}-runs.zip"
    return download(archive.getvalue(), "application/zip", name)


def _files(run: Run) -> dict[str, bytes]:
    if not (files := layout.render(run.id)):
        raise Refusal("This run has no turns, so there is nothing to export. Ask something first.")
    return files
