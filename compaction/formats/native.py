"""Writes messages in a provider's format. What is unchanged is the caller's own item again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats.fields import string
from compaction.formats.links import UNNAMED
from compaction.formats.registry import FORMATS, OF_TURNS, Format, format_of
from compaction.formats.sources import Given, Source


@dataclass(frozen=True, slots=True)
class _Written:
    message: Message
    items: Sequence[Json]
    given: Sequence[Given] = ()
    """The caller's items, if the message is as it was read from them."""


def write_list(messages: Sequence[Message], format: Format) -> list[Any]:
    steps: list[list[Message]] = []
    for message in messages:
        if message.role != "tool" or not steps:
            steps.append([])
        steps[-1].append(message)
    written = [each for step in steps for each in _write_step(step, format)]
    return [item for turn in _turns(written, format) for item in _items(turn, format)]


def _write_step(step: Sequence[Message], format: Format) -> list[_Written]:
    """A message and its tool results. If they cannot be edited to match, all are written anew."""
    anew = [message for message in step if not _source(message, format)]
    if not anew or not _pairs_only_with_its_own(step, format):
        written = [_write(message, format) for message in step]
        if all(written):
            return list(filter(None, written))
    return [_Written(message, FORMATS[format].write([message])) for message in step]


def _write(message: Message, format: Format) -> _Written | None:
    if not (source := _source(message, format)):
        return _Written(message, FORMATS[format].write([message]))
    if replace(message, origin=source.as_read.origin) == source.as_read:
        return _Written(message, source.items, source.given)
    if len(message.tool_calls) != len(source.as_read.tool_calls):
        return None
    if message.role != "tool" and not message.tool_calls:
        return _Written(message, FORMATS[format].write([message]))
    items = FORMATS[format].revise(source.items, message)
    return _Written(message, items) if items else None


def _source(message: Message, format: Format) -> Source | None:
    source: Source | None = message.source
    if source is None or source.format == format:
        return source
    # A list of plain text is taken for Chat, and may as well have been Anthropic's.
    fits = (not format_of(item) and item["role"] in ("user", "assistant") for item in source.items)
    return source if format == "anthropic" and all(fits) else None


def _pairs_only_with_its_own(step: Sequence[Message], format: Format) -> bool:
    """Its calls have no ids or are of a special type, so a newly written half would not match."""
    sources = filter(None, (_source(message, format) for message in step))
    kinds = (string(item.get("type")) for source in sources for item in source.items)
    special = any("_call" in kind and not kind.startswith("function_call") for kind in kinds)
    return special or any(call.id.startswith(UNNAMED) for call in step[0].tool_calls)


def _turns(written: Sequence[_Written], format: Format) -> list[list[_Written]]:
    turns: list[list[_Written]] = []
    for each in written:
        if not (turns and _share_a_turn(turns[-1][-1].message, each.message, format)):
            turns.append([])
        turns[-1].append(each)
    return turns


def _share_a_turn(first: Message, second: Message, format: Format) -> bool:
    """True of tool results in a format of turns, and of messages read from one item."""
    one, other = _source(first, format), _source(second, format)
    if one and other and one.given == other.given:
        return True
    return first.role == second.role == "tool" and format in OF_TURNS


def _items(turn: Sequence[_Written], format: Format) -> list[Any]:
    counts = Counter(given for each in turn for given in each.given)
    if all(each.given for each in turn) and all(n == g.shared_by for g, n in counts.items()):
        return [given.value for given in counts]
    items = [item for each in turn for item in each.items]
    if len(turn) == 1:
        return items
    field = FORMATS[format].PARTS
    return [items[0] | {field: [part for item in items for part in item[field]]}]
