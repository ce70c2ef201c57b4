"""Pinned facts. They ride in a pinned message, so every later compaction keeps them too."""

from collections.abc import Iterable, Sequence

from compaction.context.messages import Message

HEADING = "Pinned facts, which still hold:"


def unpinned(messages: Sequence[Message], facts: Iterable[str]) -> list[str]:
    """The facts that these messages have not pinned yet."""
    lists = [f"{message.text}\n" for message in messages if lists_facts(message)]
    return [
        fact
        for fact in dict.fromkeys(facts)
        if fact.strip() and not any(f"\n- {fact}\n" in text for text in lists)
    ]


def lists_facts(message: Message) -> bool:
    return message.pinned and message.text.startswith(HEADING)


def facts_message(facts: Iterable[str], origin: str, after: str = HEADING) -> Message:
    return Message("user", "\n- ".join([after, *facts]), origin=origin, pinned=True)
