"""Fields of untrusted JSON. A value of the wrong type reads as an empty one."""

from datetime import UTC, datetime

import orjson

from compaction.context.json_values import Json
from compaction.context.messages import ToolCall

_LARGEST_COUNT = 10**12
_INLINE_KEYS = {"inlineData", "inline_data"}
_FILE_KEYS = {"fileData", "file_data"}
_NESTING_KEYS = ("content", "output", "parts", "functionResponse", "function_response")


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = mapping(value).get(key)
    return value


def count(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 13:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < _LARGEST_COUNT else None


def total(record: object, *keys: str) -> int | None:
    """The sum of those of these counts that were recorded."""
    fields = mapping(record)
    counts = [found for key in keys if (found := count(fields.get(key))) is not None]
    return sum(counts) if counts else None


def moment(value: object) -> datetime | None:
    """An ISO time, or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            parsed = datetime.fromtimestamp(value / 1000, UTC)
        else:
            return None
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return parsed if 1970 < parsed.year < 9999 else None


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # an integer beyond 64 bits
        return str(value)


def tool_call(call_id: object, name: object, arguments: object) -> ToolCall:
    return ToolCall(string(call_id), string(name), as_text(arguments) or "{}")


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def content_text(content: object) -> str:
    """The text of a string, a block or a list of blocks. An image or a file leaves a mark."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_block_text, blocks)))


def media_in(value: object) -> int:
    """How many images, files and recordings these items or blocks hold, which no text shows."""
    if not isinstance(value, dict):
        return sum(map(media_in, mappings(value)))
    if "text" not in value and _block_text(value) in ("[image]", "[document]", "[audio]"):
        return 1
    return sum(media_in(value[key]) for key in _NESTING_KEYS if key in value)


def block_types(item: Json) -> set[str]:
    return {string(block.get("type")) for block in mappings(item.get("content"))}


def _block_text(block: object) -> str:
    if not isinstance(block, dict):
        return string(block)
    kind = string(block.get("type"))
    if kind.endswith(("image", "image_url", "screenshot")) or block.keys() & _INLINE_KEYS:
        return "[image]"
    if kind in ("document", "file", "input_file") or block.keys() & _FILE_KEYS:
        source = mapping(block.get("source"))
        text = source.get("data") if source.get("type") == "text" else source.get("content")
        return f"[document]\n{content_text(text)}".rstrip()
    if kind == "search_result":
        return content_text([block.get("source"), *mappings(block.get("content"))])
    return "[audio]" if kind == "input_audio" else string(block.get("text") or block.get("refusal"))
