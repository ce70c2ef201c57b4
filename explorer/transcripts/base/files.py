"""The one place that opens other tools' files: only to read, within limits, counting what fails."""

import codecs
import io
import json
import sqlite3
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from compaction.context.json_text import MAX_DEPTH, TooDeep, decode
from compaction.context.json_values import Json
from explorer.common.errors import Invalid
from explorer.common.limits import TRANSCRIPT_LINE_CHARS
from explorer.common.zips import zip_fault
from explorer.transcripts.base.arrays import items_of
from explorer.transcripts.base.zipped import conversation_files, is_zip

NOT_JSON = "not JSON"
TOO_LONG = f"longer than {TRANSCRIPT_LINE_CHARS:,} characters"
TOO_DEEP = str(TooDeep(MAX_DEPTH))
MISSHAPEN = "of an unexpected shape"
UNKNOWN_TYPE = "with a message of an unknown type"
UNFINISHED = "unfinished"
MISENCODED = "in part, for bytes that are not UTF-8"

_HELD_BYTES = 8_000_000
"""An array in a larger file is read as a stream."""
_PIECE_CHARS = 1 << 20

Opener = Callable[[], AbstractContextManager[IO[str]]]

# Unlike U+FFFD, half a surrogate pair cannot have stood in the file, so it can be counted.
_BAD_BYTES = "\udcff"
codecs.register_error("mark", lambda error: (_BAD_BYTES, cast(UnicodeDecodeError, error).end))


class TranscriptError(Invalid):
    """A file that cannot be read as a transcript. The message says why."""


class _Refused(ValueError):
    """One record cannot be used. The message is the reason that it is counted under."""


@dataclass(slots=True)
class Reading:
    """One pass over one file or database."""

    path: Path
    revisions: Mapping[str, str] = field(default_factory=dict)
    """The revision of each session that is already stored, by key."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Records that were passed over, by reason."""
    unchanged: set[str] = field(default_factory=set)
    share: float = 0
    """About how much of the file has been read, from 0 to 1."""
    _size: int = 0

    def is_unchanged(self, key: str, revision: str) -> bool:
        """Whether a database's reader may pass over this session."""
        if self.revisions.get(key) == revision:
            self.unchanged.add(key)
        return key in self.unchanged

    def records(self, path: Path | None = None) -> Iterator[Json]:
        """The objects in a file of JSON Lines, of one JSON object, or of one array of them.

        In a zip, those of its `conversations.json`.
        """
        path = path or self.path
        self.share, self._size = 0, path.stat().st_size
        opener = partial(open_text, path, "mark")
        for value in self._unzip(path) if is_zip(path) else self._values(opener, path.suffix):
            if isinstance(value, dict):
                yield value
            else:
                self.skipped[MISSHAPEN] += 1

    def note_unknown(self, record: Json, *known_types: str) -> None:
        """Tools add new kinds of bookkeeping all the time. Only one that speaks is a loss."""
        if record.get("type") not in known_types:
            message = record.get("message") or record.get("payload")
            if isinstance(message, dict) and "role" in message:
                self.skipped[UNKNOWN_TYPE] += 1

    def value(self, cell: object) -> object:
        """The JSON in a database cell, or `None`."""
        text = cell.decode(errors="mark") if isinstance(cell, bytes) else cell
        try:
            return self._parse(text) if text and isinstance(text, str) else None
        except _Refused as reason:
            self.skipped[str(reason)] += 1
            return None

    def record(self, cell: object) -> Json:
        """The object in a database cell; an empty one if there is none."""
        value = self.value(cell)
        if value is not None and not isinstance(value, dict):
            self.skipped[MISSHAPEN] += 1
        return value if isinstance(value, dict) else {}

    def _unzip(self, path: Path) -> Iterator[Any]:
        try:
            with zipfile.ZipFile(path) as archive:
                members = conversation_files(archive)
                if fault := zip_fault(members):
                    raise TranscriptError(f"{fault} Unpack it, and add its conversations.json.")
                self._size = sum(member.file_size for member in members)
                for member in members:
                    yield from self._values(partial(_open_member, archive, member), ".json")
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise TranscriptError(f"It is not a whole zip ({error}). Download it again.") from None

    def _values(self, opener: Opener, suffix: str) -> Iterator[Any]:
        if self._size > _HELD_BYTES and _opens_array(opener):
            return self._items(opener)
        document = self._document(opener, suffix)
        return self._lines(opener) if document is None else iter(document)

    def _items(self, opener: Opener) -> Iterator[Any]:
        def read() -> str:
            piece = file.read(_PIECE_CHARS)
            self._advance(piece)
            if not piece.isascii() and _BAD_BYTES in piece:
                self.skipped[MISENCODED] += 1
            return piece.replace(_BAD_BYTES, "\ufffd")

        with opener() as file:
            number = 0
            try:
                for item in items_of(read, TRANSCRIPT_LINE_CHARS):
                    number += 1
                    yield item
            except ValueError as fault:
                raise TranscriptError(
                    f"The file is {fault} after {number:,} whole records. Export it again."
                ) from None

    def _advance(self, text: str) -> None:
        self.share = min(self.share + len(text) / (self._size or 1), 1)

    def _document(self, opener: Opener, suffix: str) -> list[Any] | None:
        with opener() as file:
            lines = iter(lambda: file.readline(TRANSCRIPT_LINE_CHARS), "")
            first_line = next((line for line in lines if not line.isspace()), "")
            opening = first_line.strip()
            if not opening.startswith(("{", "[")) or (opening[0] == "{" and _is_json(opening)):
                return None
            text = first_line + file.read(TRANSCRIPT_LINE_CHARS)
        try:
            value = self._parse(text)
        except _Refused as reason:
            is_document = opening == "{" or opening[0] == "["
            if suffix != ".json" and (str(reason) == NOT_JSON or not is_document):
                return None  # JSON Lines, with a damaged first line
            detail = f": {reason.__cause__}" if reason.__cause__ else ""
            raise TranscriptError(f"The file is {reason}{detail}.") from None
        return value if isinstance(value, list) else [value]

    def _lines(self, opener: Opener) -> Iterator[Any]:
        with opener() as file:
            while line := file.readline(TRANSCRIPT_LINE_CHARS + 2):
                self._advance(line)
                if len(line) > TRANSCRIPT_LINE_CHARS + 1:
                    self.skipped[TOO_LONG] += 1
                    while line and not line.endswith("\n"):
                        line = file.readline(1 << 20)
                elif not line.isspace():
                    try:
                        yield self._parse(line)
                    except _Refused as reason:
                        cut_short = str(reason) == NOT_JSON and not line.endswith("\n")
                        self.skipped[UNFINISHED if cut_short else str(reason)] += 1

    def _parse(self, text: str) -> Any:
        if len(text) > TRANSCRIPT_LINE_CHARS + 1:
            raise _Refused(TOO_LONG)
        try:
            value = decode(text)
        except TooDeep:
            raise _Refused(TOO_DEEP) from None
        except ValueError as error:
            raise _Refused(NOT_JSON) from error
        if not text.isascii() and _BAD_BYTES in text:
            self.skipped[MISENCODED] += 1
        return value


def _opens_array(opener: Opener) -> bool:
    with opener() as file:
        opening = file.read(1000).lstrip()
    return opening.startswith("[") and opening[1:].lstrip()[:1] in ("{", "")


def _is_json(text: str) -> bool:
    try:
        decode(text)
    except ValueError as error:
        return isinstance(error, TooDeep)
    return True


def first_record(path: Path) -> Json:
    """The object in a side file that a session is whole without; an empty one if it is unusable."""
    try:
        return next(Reading(path).records(), {})
    except (OSError, ValueError):
        return {}


@contextmanager
def open_text(path: Path, errors: str = "replace") -> Iterator[IO[str]]:
    """The file in whichever Unicode encoding it was saved. Lines end at CR or LF, nowhere else."""
    with _open_bytes(path) as file, _decoded(file, errors) as text:
        yield text


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[str]:
    return _decoded(cast("io.BufferedReader", archive.open(member)), "mark")


def _decoded(file: io.BufferedReader, errors: str) -> IO[str]:
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), errors)


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection that sees what a running tool has committed to its log."""
    # Without a log there is nothing to miss, and `immutable` leaves no files in the tool's folder.
    mode = "mode=ro" if write_ahead_log(path).exists() else "immutable=1"
    try:
        uri = f"{path.absolute().as_uri()}?{mode}"
        with closing(sqlite3.connect(uri, uri=True, timeout=5)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise TranscriptError(f"The database cannot be read: {error}.") from error


def write_ahead_log(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def table_names(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type='table'")}


@contextmanager
def _open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    with path.open("rb") as file:
        if path.suffix != ".zst":
            yield file
            return
        import zstandard

        unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            yield io.BufferedReader(cast("io.RawIOBase", unpacked))
        except zstandard.ZstdError as error:
            raise TranscriptError(f"It cannot be unpacked: {error}.") from error
