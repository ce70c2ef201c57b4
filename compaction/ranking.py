"""Which literals a conversation is likeliest to need again, for the room that they take."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p

from compaction.literals import Kind, literals_of
from compaction.messages import Message

_BY_KIND: dict[Kind, float] = {
    "identifier": 1.0,
    "path": 1.0,
    "url": 1.0,
    "name": 0.3,
    "number": 0.2,
    "command": 0.5,
    "error": 0.5,
}
_BY_ROLE = {"system": 0.0, "user": 3.0, "assistant": 3.0, "tool": 1.0}


@dataclass(frozen=True, slots=True)
class Ranked:
    text: str
    kind: Kind


def rank(messages: Sequence[Message]) -> list[Ranked]:
    """Best first."""
    scores: dict[str, float] = {}
    kinds: dict[str, Kind] = {}
    for position, message in enumerate(messages, 1):
        found = literals_of(message)
        kinds.update(found)
        weight = (
            _BY_ROLE[message.role]
            * (0.25 + (position / len(messages)) ** 2)
            / log1p(len(found) + 1)
        )
        for text in found:
            scores[text] = scores.get(text, 0.0) + weight
    order = sorted(scores, key=lambda t: -scores[t] * _BY_KIND[kinds[t]] / (len(t) + 1))
    return [Ranked(text, kinds[text]) for text in order]
