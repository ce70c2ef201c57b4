"""Which literals a conversation is likeliest to need again, for the room that they take."""

import re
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
_CODE = re.compile(
    r"[0-9a-f-]{7,}(?<![\d-]{7})|v\d+\.\d.*|[A-Z]{2,}-\d+|[0-9a-f]*[a-f][0-9a-f]{6,}"
)


def rank(messages: Sequence[Message], *, coding: bool = False) -> dict[str, Kind]:
    """Best first: said in many messages, lately, by a person or the assistant, and short.

    When `coding`, commands, errors and bare numbers are left out. Those that still matter are in
    the state, with their meaning; in a list they would pass for things to run or to fix.
    """
    scores: dict[str, float] = {}
    kinds: dict[str, Kind] = {}
    for position, message in enumerate(messages, 1):
        recency = _OLDEST + (position / len(messages)) ** 2
        speaker = _speaker(message)
        reference, other = _WORTH[speaker]
        for text, kind in literals_of(message).items():
            if kind in _REFERENCES:
                worth = reference
            elif _is_live(text, kind, message, coding):
                worth = other
            else:
                continue
            kinds[text] = kind
            scores[text] = scores.get(text, 0.0) + worth * recency
    order = sorted(scores, key=lambda text: -scores[text] / sqrt(len(text) + 1))
    return {text: kinds[text] for text in order}


def _is_live(text: str, kind: Kind, message: Message, coding: bool) -> bool:
    if message.origin == INJECTED:
        return False
    if coding:
        return kind == "number" and message.role != "tool" and bool(_CODE.fullmatch(text))
    return kind != "command" or message.role != "tool"


def _speaker(message: Message) -> Role:
    if message.origin == INJECTED:
        return "tool"
    # Notes from an earlier compaction hold what tools said too, so they are not the user's.
    return "assistant" if message.origin and message.role == "user" else message.role
