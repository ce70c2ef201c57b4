"""Changing a finished baseline by hand, with no model call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from compaction.context.bridges import bridge, is_bridge
from compaction.context.messages import INJECTED, Message
from compaction.context.validity import REPAIR
from compaction.pins import facts_message, lists_facts, unpinned

PINNED = "pinned-facts"
"""The `origin` of the messages that `with_pinned_facts` adds."""


def summary_of(messages: Sequence[Message]) -> str | None:
    """The newest text that a strategy wrote in place of messages, if there is one."""
    index = _stand_in(messages)
    return None if index is None else messages[index].text


def with_summary(messages: Sequence[Message], text: str) -> tuple[Message, ...]:
    """The context with this text in place of `summary_of(messages)`."""
    index = _stand_in(messages)
    if index is None:
        raise ValueError("This baseline has no summary to edit. Pin a fact to it instead.")
    if not text.strip():
        raise ValueError("The summary is empty. Write one, or choose truncate.")
    return (*messages[:index], replace(messages[index], text=text), *messages[index + 1 :])


def with_pinned_facts(messages: Sequence[Message], facts: Iterable[str]) -> tuple[Message, ...]:
    """The context with these facts pinned, so that every later compaction keeps them too."""
    new = unpinned(messages, facts)
    if not new:
        return tuple(messages)
    for index, message in reversed(list(enumerate(messages))):
        if lists_facts(message):
            longer = facts_message(new, message.origin, after=message.text)
            return (*messages[:index], longer, *messages[index + 1 :])
    # Beside the summary, where the cached prefix ends anyway.
    place = _stand_in(messages)
    if place is None:
        place = 1 if messages and messages[0].role == "system" else 0
    pin = facts_message(new, PINNED)
    return (*messages[:place], pin, bridge(pin, PINNED), *messages[place:])


def _stand_in(messages: Sequence[Message]) -> int | None:
    for index, message in reversed(list(enumerate(messages))):
        written = message.role == "user" and message.origin not in ("", REPAIR, INJECTED)
        if written and not is_bridge(message) and not lists_facts(message):
            return index
    return None
