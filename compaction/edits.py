"""Changing a finished baseline by hand, with no model call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from compaction.context.bridges import bridge, is_bridge
from compaction.context.messages import INJECTED, Message
from compaction.context.validity import REPAIR, mend
from compaction.pins import facts_message, lists_facts, unpinned

PINNED = "pinned-facts"
"""The `origin` of the messages that are added here."""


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


def with_earlier(messages: Sequence[Message], earlier: Sequence[Message]) -> tuple[Message, ...]:
    """The context with whole steps that it had lost put back, right after its system prompt."""
    if not earlier:
        return tuple(messages)
    start = 1 if messages and messages[0].role == "system" else 0
    joined = list(messages[:start])
    for message in (*earlier, *messages[start : start + 1]):
        before = joined[-1] if joined else Message("system")
        is_users_turn = before.role in ("system", "assistant")
        if message.role != "tool" and is_users_turn != (message.role == "user"):
            joined.append(bridge(before, PINNED))
        joined.append(message)
    if len(messages) == start and joined[-1].role != "assistant":
        joined.append(bridge(joined[-1], PINNED))
    # A masked copy of a step that came back has the same call ids, which mending tells apart.
    return tuple(message for _, message in mend([*joined, *messages[start + 1 :]]))


def _stand_in(messages: Sequence[Message]) -> int | None:
    for index, message in reversed(list(enumerate(messages))):
        written = message.role == "user" and message.origin not in ("", REPAIR, INJECTED)
        if written and not is_bridge(message) and not lists_facts(message):
            return index
    return None
