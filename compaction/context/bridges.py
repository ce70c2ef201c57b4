"""The filler that keeps roles alternating where messages were taken out or put in."""

from compaction.context.messages import Message

_BRIDGES = {"assistant": "Understood.", "user": "Go on."}


def bridge(after: Message, origin: str) -> Message:
    """The least that can be said between two messages of one side."""
    if after.role in ("user", "tool"):
        return Message("assistant", _BRIDGES["assistant"], origin=origin)
    return Message("user", _BRIDGES["user"], origin=origin)


def is_bridge(message: Message) -> bool:
    return bool(message.origin) and message.text == _BRIDGES.get(message.role)
