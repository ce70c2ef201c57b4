"""Reading and writing JSON text. What is read can be stored and written again.

That rules out two things: nesting deep enough to exhaust the stack, and half a surrogate pair,
which UTF-8 and SQLite refuse and which is read as U+FFFD. Every failure is a `ValueError`.
"""

import json
import re
from typing import Any

import orjson

MAX_DEPTH = 200

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")


class TooDeep(ValueError):
    def __init__(self, depth: int) -> None:
        super().__init__(f"nested deeper than {depth} levels")


def decode(
    data: bytes | str, *, depth: int = MAX_DEPTH, strict: bool = False, halves: bool = False
) -> Any:
    """Fast. Unless `strict`, it accepts stray bytes, raw control characters, NaN and a BOM.

    `halves` keeps half a surrogate pair, for a caller that will join it to the other half.
    """
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        if strict:
            raise
        text = data if isinstance(data, str) else data.decode(errors="replace")
        return decode_exactly(
            text.strip().lstrip("\ufeff"), depth=depth, halves=halves, strict=False
        )
    if len(data) <= 2 * depth:
        return value
    brackets: Any = ("{", "[") if isinstance(data, str) else (b"{", b"[")
    return _within(depth, value) if sum(map(data.count, brackets)) > depth else value


def decode_exactly(text: str, *, depth: int = MAX_DEPTH, **rules: Any) -> Any:
    """Slower, but keeps integers beyond 64 bits. `rules` are those of `json.JSONDecoder`."""
    value, end = decode_at(text, len(text) - len(text.lstrip()), depth=depth, **rules)
    if rest := text[end:].lstrip():
        raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
    return value


def decode_at(
    text: str, start: int, *, depth: int = MAX_DEPTH, halves: bool = False, **rules: Any
) -> tuple[Any, int]:
    """The value that begins at `start` of a longer text, and where it ends."""
    try:
        value, end = json.JSONDecoder(**rules).raw_decode(text, start)
    except RecursionError:
        raise TooDeep(depth) from None
    _within(depth, value)
    if not halves and _SURROGATE.search(text, start, end):
        value = json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))
    return value, end


def encode(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=dict)
    except TypeError:  # Half a surrogate pair, or an integer beyond 64 bits.
        return whole_characters(json.dumps(value, ensure_ascii=False, default=dict)).encode()


def whole_characters(text: str) -> str:
    """Joins the halves of a surrogate pair, and replaces a half that stands alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _within(depth: int, value: Any) -> Any:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return value
    raise TooDeep(depth)
