"""A run's files as someone hands them over: in a folder or a zip, in any Unicode encoding."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from compaction.context.json_text import MAX_DEPTH, decode_at
from compaction.context.json_values import Json
from explorer.common.errors import Refusal
from explorer.common.zips import zip_fault
from explorer.runs.files.directory.fanout_log import FANOUT
from explorer.runs.files.directory.history_log import HISTORY
from explorer.runs.files.directory.layout import META
from explorer.transcripts.base.zipped import conversation_files

MAX_FILE_BYTES = 2**30
"""Of one unpacked file: a small zip can hold more than memory does."""

_SIGNS_OF_A_RUN = (FANOUT, HISTORY, META)
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_DEPTH = 2 * MAX_DEPTH  # A line wraps a tool call's input, which may be as deep as the limit.

Entry = Path | zipfile.Path


@dataclass(frozen=True, slots=True)
class Line:
    where: str
    data: Json

    @contextmanager
    def blamed(self) -> Iterator[Json]:
        """Yield the data, and report any error in using it with its file and line."""
        try:
            yield self.data
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            self._refuse(f"{key}: {first['msg']}" if key else first["msg"])
        except KeyError as error:
            self._refuse(f"{error} is missing")
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            OverflowError,
            Refusal,
        ) as error:
            self._refuse(str(error))

    def _refuse(self, fault: str) -> NoReturn:
        raise _damaged(self.where, fault) from None


@contextmanager
def run_folders(path: Path) -> Iterator[list[Entry]]:
    """The run at a path, or all those just inside it. A run's file stands for its folder."""
    if path.is_dir() or (path.is_file() and path.suffix in (".json", ".jsonl")):
        yield _runs_in(path if path.is_dir() else path.absolute().parent)
    elif not path.exists():
        raise Refusal(f"{path} does not exist. Name an exported run's folder or zip.")
    else:
        try:
            with zipfile.ZipFile(path) as archive:
                if conversation_files(archive):
                    raise Refusal(f"{path} is a chat export: use `context-explorer sessions add`.")
                if fault := zip_fault(archive.infolist(), MAX_FILE_BYTES):
                    raise Refusal(f"{path}: {fault}")
                yield _runs_in(zipfile.Path(archive))
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise Refusal(f"{path} is not a whole zip ({error}). Export it again.") from None


def read_lines(file: Entry) -> list[Line]:
    """The objects in a file, one a line or indented over several."""
    text = _read_text(file)
    lines, start, end, number = [], 0, 0, 1
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        number, start = number + text.count("\n", start, space.end()), space.end()
        where = f"{file}, line {number}"
        try:
            value, end = decode_at(text, start, depth=_DEPTH, parse_constant=_no_constant)
        except ValueError as error:
            raise _damaged(where, f"not JSON ({getattr(error, 'msg', error)})") from None
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise _damaged(where, "not a JSON object")
            lines.append(Line(where, item))
    return lines


def _runs_in(root: Entry) -> list[Entry]:
    level = [root]
    for _ in range(3):
        if found := [f for f in level if any((f / name).is_file() for name in _SIGNS_OF_A_RUN)]:
            return sorted(found, key=str)
        level = [child for folder in level for child in folder.iterdir() if child.is_dir()]
    raise Refusal(f"{root} holds no run: there is no {FANOUT}. Name an exported folder or zip.")


def _read_text(file: Entry) -> str:
    try:
        if isinstance(file, Path) and file.stat().st_size > MAX_FILE_BYTES:
            raise Refusal(f"{file} is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit.")
        with file.open("rb") as stream:
            # In pieces: asked for all at once, `zipfile` unpacks past the stated size.
            content = b"".join(iter(lambda: stream.read(2**20), b""))
    except FileNotFoundError:
        raise Refusal(f"{file} is missing. Copy or export the whole run again.") from None
    except (OSError, RuntimeError) as error:
        raise Refusal(f"{file} cannot be read: {error}") from None
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        number = content[: error.start].count(b"\n") + 1
        raise Refusal(f"{file}, line {number}: not {encoding} text. Save it as UTF-8.") from None


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON number")


def _damaged(where: str, fault: str) -> Refusal:
    return Refusal(f"{where}: {fault.rstrip('.')}. Mend that line, or export the run again.")
