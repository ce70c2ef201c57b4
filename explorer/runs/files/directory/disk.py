"""The path of a run's directory, and the writing of JSON Lines files in it."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from compaction.context.json_values import Json
from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir

_FOLDER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
# JSON allows these raw, but many readers take them for the end of a line.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def folder_of(run_id: str) -> Path:
    if not _FOLDER_NAME.fullmatch(run_id):
        raise OSError(f"The run id {run_id!r} cannot name a folder.")
    return data_dir() / run_id


def jsonl(lines: Iterable[Json]) -> bytes:
    return b"".join(map(_line, lines))


def _line(value: Json) -> bytes:
    text = json.dumps(value, ensure_ascii=False) + "\n"
    if not text.isascii():
        text = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode(errors="backslashreplace")


def replace(path: Path, content: bytes) -> None:
    """Write atomically, unless the file already has this content."""
    if size_of(path) != len(content) or path.read_bytes() != content:
        write_atomically(path, content)


def append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)


def set_lines(path: Path, count: int, lines: Mapping[int, Json]) -> None:
    """Set lines, by number, of a file that has `count`. Those past its end are appended."""
    added = jsonl(lines[number] for number in sorted(lines) if number >= count)
    if min(lines, default=count) >= count:
        append(path, added)
        return
    held = path.read_bytes().split(b"\n")
    for number in lines.keys() & range(count):
        held[number] = jsonl([lines[number]])[:-1]
    write_atomically(path, b"\n".join(held) + added)


def size_of(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return None
