"""The items of a JSON array that is too large to hold, one at a time."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from compaction.context.json_text import MAX_DEPTH, TooDeep

_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)


def items_of(read: Callable[[], str], longest: int) -> Iterator[Any]:
    """`read` gives the text in pieces. Any fault, or an item past `longest`, is a ValueError."""
    import ijson

    feed = _Feed(read, longest)
    item, depth = ijson.ObjectBuilder(), 0
    try:
        # Not `ijson.items`, whose memory grows with the square of the nesting.
        for event, value in ijson.basic_parse(feed):
            if event in ("end_map", "end_array"):
                depth -= 1
            elif event in ("start_map", "start_array"):
                if (depth := depth + 1) > MAX_DEPTH:
                    raise TooDeep(MAX_DEPTH)
                if depth == 1:
                    continue
            if depth:
                item.event(event, float(value) if type(value) is Decimal else value)
            if depth == 1:
                yield item.value
                item, feed.pending = ijson.ObjectBuilder(), 0
    except ijson.JSONError as error:
        detail = str(error).partition("\n")[0].rstrip(".")
        raise ValueError("cut short" if "premature EOF" in detail else "not JSON") from error


def whole_escapes(text: str) -> str:
    """JSON text with U+FFFD for each escaped half of a surrogate pair that stands alone."""
    if "\\u" not in text:
        return text
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)


class _Feed:
    """Text as the parser wants it: UTF-8, and no lone half of a pair, which it would garble."""

    def __init__(self, read: Callable[[], str], longest: int) -> None:
        self._read, self._longest = read, longest
        self._held: list[str] = []
        self.pending = 0
        """Characters read since the last item ended."""

    def read(self, size: int) -> bytes:
        ready = self._up_to_a_quote() if size else ""
        return whole_escapes(ready).encode()

    def _up_to_a_quote(self) -> str:
        """The next text, ending at a quotation mark so that no escape is cut in two."""
        while piece := self._read():
            if self.pending > self._longest:
                raise ValueError(f"longer than {self._longest:,} characters in one record")
            self.pending += len(piece)
            head, quote, tail = piece.rpartition('"')
            if quote:
                ready, self._held = "".join([*self._held, head, quote]), [tail]
                return ready
            self._held.append(piece)
        ready, self._held = "".join(self._held), []
        return ready
