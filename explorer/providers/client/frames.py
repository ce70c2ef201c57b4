"""Bytes to JSON values, for server-sent events and NDJSON alike. No I/O happens here."""

from contextlib import suppress
from typing import Any

from compaction.context.json_text import decode

DONE = object()
"""The `[DONE]` that ends an OpenAI-compatible stream."""

MAX_EVENT_BYTES = 32 * 2**20
_IGNORED_FIELDS = (b":", b"event:", b"id:", b"retry:")


class Decoder:
    """Reads a response as server-sent events, as JSON lines or as one document.

    A string may hold half a surrogate pair, whose other half comes in the next value.
    """

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._held = 0
        self._after_cr = False
        self._data: list[bytes] = []
        self._other: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Any]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        self._held += len(chunk)
        # Unlike text, bytes split only at CR and LF, so U+2028 stays inside its string.
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._partial:
            lines[0] = b"".join((*self._partial, lines[0]))
            self._partial.clear()
        if rest:
            self._partial.append(rest)
        values: list[Any] = []
        for line in lines:
            self._read(line, values)
        if values:
            self._held = len(rest)
        elif self._held > MAX_EVENT_BYTES:
            raise ValueError(f"one event is over {MAX_EVENT_BYTES >> 20} MB")
        return values

    def close(self) -> list[Any]:
        """The last values. An unfinished event is dropped, so the reply shows as unfinished."""
        values = self.feed(b"\n")
        if self._other:
            with suppress(ValueError):
                values.append(decode(b"\n".join(self._other)))
        return values

    def _read(self, line: bytes, values: list[Any]) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._read_data(line[5:].strip(), values)
        elif not line:
            if self._data:
                raise ValueError("an event is not JSON")
        elif line.startswith(b"error:"):  # Older llama-server builds.
            values.append({"error": line[6:].strip().decode(errors="replace")})
        elif not line.startswith(_IGNORED_FIELDS):
            if line.startswith(b"{"):
                try:
                    value = decode(line, halves=True)
                except ValueError:
                    pass
                else:
                    if self._other and self._other[0].startswith(b'{"'):
                        raise ValueError("a line is not JSON")
                    values.append(value)
                    return
            self._other.append(line)

    def _read_data(self, data: bytes, values: list[Any]) -> None:
        # An event may span lines, and some servers leave out the blank line between events.
        if data == b"[DONE]":
            values.append(DONE)
        elif data:
            self._data.append(data)
            try:
                values.append(decode(b"\n".join(self._data), halves=True))
            except ValueError:
                return
            self._data.clear()
