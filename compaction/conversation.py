"""A conversation as a caller hands it over, and the way back to the shape that it came in."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from compaction.context.bridges import bridge, is_bridge
from compaction.context.messages import INJECTED, Message
from compaction.context.stand_ins import is_stand_in
from compaction.formats.native import write_list
from compaction.formats.registry import Format, module_of
from compaction.formats.sources import as_read, read_list
from compaction.pins import HEADING as PINS_HEADING
from compaction.result import Fate

_EARLIER = "an earlier compaction"
_LEARNINGS = re.compile(r"Notes on [\d,]+ earlier messages?:\n\n")


class Conversation(tuple[Message, ...]):
    """Messages, and the format in which to give them back; `None` for Message values."""

    format: Format | None
    _items: int | None
    """The length of the caller's list, if it was in a provider's format."""

    @classmethod
    def of(cls, given: Iterable[Any], format: Format | None = None) -> Self:
        if isinstance(given, cls) and format in (None, given.format):
            return given
        if isinstance(given, str | bytes | Mapping):
            raise ValueError("Give the list of messages itself, not a text or a whole request.")
        if format:
            module_of(format)
        values = list(given)
        if all(isinstance(value, Message) for value in values):
            conversation, count = cls(values), None
            format = format or next((m.source.format for m in values if m.source), None)
        else:
            format, messages = read_list(values, format)
            conversation, count = cls(_with_origins(messages)), len(values)
        conversation.format, conversation._items = format, count
        return conversation

    def disguised(self, change: Callable[[Message], Message]) -> Self:
        """As strategies and models are to see it. What they keep still comes back undisguised."""
        conversation = type(self)(as_read(change(message)) for message in self)
        conversation.format, conversation._items = self.format, self._items
        return conversation

    def position(self, index: int) -> int:
        """Where an index of the caller's list falls among the messages, never amid an item."""
        if self._items is None:
            return index
        items = [message.source.given[0].position for message in self]
        start = sum(item < index for item in items)
        # Results stay with their calls, and so does whatever else their turn says.
        while 0 < start < len(self) and (
            self[start].role == "tool" or items[start] == items[start - 1]
        ):
            start += 1
        return start

    def fates(self, fates: Sequence[Fate]) -> tuple[Fate, ...]:
        """One for each item of the caller's list. One that stays only in part counts as masked."""
        if self._items is None:
            return tuple(fates)
        found: list[set[Fate]] = [set() for _ in range(self._items)]
        for message, fate in zip(self, fates, strict=True):
            for given in message.source.given:
                found[given.position].add(fate)
        return tuple(
            "masked" if len(each) > 1 and each & {"kept", "masked"} else max(each) for each in found
        )

    def native(self, result: Sequence[Message]) -> list[Any]:
        """A result in this format. If this awaited a reply, so does that."""
        if self.format is None:
            return list(result)
        messages = list(result)
        if self and self[-1].role in ("user", "tool"):
            closed = len(messages) > 1 and messages[-1].role == "assistant"
            # A developer message that had to stay is nothing to reply to.
            if closed and is_bridge(messages[-1]) and messages[-2].origin != INJECTED:
                messages.pop()
            if not messages or messages[-1].role in ("system", "assistant"):
                messages.append(bridge(Message("assistant"), _EARLIER))
        return write_list(messages, self.format)


def _with_origins(messages: Iterable[Message]) -> Iterator[Message]:
    """A provider's format has no place for `origin` or `pinned`, so the wording must tell."""
    last = None
    for message in messages:
        if message.role == "user" and not message.origin:
            if message.text.startswith(PINS_HEADING):
                message = replace(message, origin=_EARLIER, pinned=True)
            elif is_stand_in(message):
                message = replace(message, origin=_EARLIER)
            elif _LEARNINGS.match(message.text):
                message = replace(message, origin="learnings")
        elif (
            last
            and last.origin
            and replace(message, origin=last.origin) == bridge(last, last.origin)
        ):
            message = replace(message, origin=last.origin)
        yield (last := message)
