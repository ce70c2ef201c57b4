"""Which literals a conversation is likeliest to need again, for the room that they take."""

from collections.abc import Sequence
from math import sqrt

from compaction.context.messages import INJECTED, Message, Role
from compaction.literals.finder import Kind, literals_of

_REFERENCES: frozenset[Kind] = frozenset({"path", "url", "identifier"})
# What a mention is worth, by speaker: of something to refer to, and of any other literal.
# A number that the user gave is a requirement; one in a tool's output is mostly noise.
_WORTH: dict[Role, tuple[float, float]] = {
    "system": (0.0, 0.0),
    "user": (3.0, 3.0),
    "assistant": (2.0, 0.2),
    "tool": (1.0, 0.02),
}
_OLDEST = 0.25
"""The weight of the first message. The newest has one more."""


def rank(messages: Sequence[Message]) -> dict[str, Kind]:
    """Best first: said in many messages, lately, by a person or the assistant, and short."""
    scores: dict[str, float] = {}
    kinds: dict[str, Kind] = {}
    for position, message in enumerate(messages, 1):
        found = literals_of(message)
        kinds.update(found)
        recency = _OLDEST + (position / len(messages)) ** 2
        reference, other = _WORTH[_speaker(message)]
        for text, kind in found.items():
            worth = reference if kind in _REFERENCES else other
            scores[text] = scores.get(text, 0.0) + worth * recency
    order = sorted(scores, key=lambda text: -scores[text] / sqrt(len(text) + 1))
    return {text: kinds[text] for text in order}


def _speaker(message: Message) -> Role:
    if message.origin == INJECTED:
        return "tool"
    # Notes from an earlier compaction hold what tools said too, so they are not the user's.
    return "assistant" if message.origin else message.role
