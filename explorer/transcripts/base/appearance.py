"""What a file that no reader knows seems to be, for the message that refuses it."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from compaction.context.text import shorten
from explorer.transcripts.base.files import open_text
from explorer.transcripts.base.source import Sample
from explorer.transcripts.base.zipped import is_zip

_SHOWN = 6
_OPENINGS = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"\x1f\x8b": "packed with gzip, so unpack it first",
    b"PAR1": "a Parquet table, so save it as JSON Lines first",
}


def appearance(sample: Sample) -> str:
    if sample.tables:
        return f"a SQLite database with the tables {_some(sorted(sample.tables))}"
    if sample.records:
        keys = _some(key for record in sample.records for key in record)
        return f"JSON with the keys {keys}" if keys else "JSON with nothing in it"
    if is_zip(sample.path):
        with zipfile.ZipFile(sample.path) as archive:
            return f"a zip of {_some(archive.namelist()) or 'nothing'}, with no conversation in it"
    return _by_opening(sample.path)


def _by_opening(path: Path) -> str:
    with path.open("rb") as file:
        opening = file.read(8)
    if kind := next((kind for mark, kind in _OPENINGS.items() if opening.startswith(mark)), ""):
        return kind
    with open_text(path) as text:
        start = text.read(1000).lstrip()
    if "\0" in start or start.count("\ufffd") > len(start) / 10:
        return "binary data"
    if start.startswith("<"):
        return "HTML or XML"
    return "damaged JSON, or a list of no objects" if start.startswith(("{", "[")) else "plain text"


def _some(names: Iterable[str]) -> str:
    distinct = [shorten(name, 40) for name in dict.fromkeys(names)]
    return ", ".join(distinct[:_SHOWN]) + ", …" * (len(distinct) > _SHOWN)
