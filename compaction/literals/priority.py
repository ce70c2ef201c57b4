"""Which literals a conversation is likeliest to need again, for the room that they take."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from compaction.context.messages import INJECTED, Message
from compaction.literals.finder import Kind, literals_of

# What a mention is worth, by speaker: of an identifier, of a path or URL, and of anything else.
# A number that the user gave is a requirement; one in a tool's output is mostly noise.
_WORTH = {
    "system": (0.0, 0.0, 0.0),
    "user": (3.0, 5.0, 3.0),
    "assistant": (2.0, 5.0, 0.2),
    "tool": (1.0, 0.25, 0.02),
    INJECTED: (0.3, 0.1, 0.0),
}
_COLUMNS: dict[Kind, int] = {"identifier": 0, "path": 1, "url": 1}
_OLDEST = 1.0
"""The weight of the first message. The newest has one more."""
_SELDOM_USED_AGAIN = ("Test", "test_", "toolu_", "call_")
_HASH_VERSION_OR_TICKET = re.compile(r"(?=.*[a-f])[0-9a-f-]{7,}|v\d+\.\d.*|[A-Z]{2,}-\d+")
_SERIAL = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![A-Za-z0-9])\d+(?:\.\d+)*")
_OF_A_SERIES = 6
_NOBODYS_PATH = re.compile(r"^[ab]/|(?:^|/)(?:\.git|node_modules|__pycache__)/")
"""A side of a diff, or the inside of a folder that programs fill."""


def rank(
    messages: Sequence[Message],
    literals: Sequence[Mapping[str, Kind]] = (),
    *,
    coding: bool = False,
) -> dict[str, Kind]:
    """Best first: said in many messages, lately, by a person or the assistant, and short.

    When `coding`, commands, errors and bare numbers are left out. Those that still matter are in
    the state, with their meaning; in a list they would pass for things to run or to fix. Of
    one message's literals that differ only in a number or a hash, as a listing's do, a few count.

    Pass each message's `literals` if they are at hand.
    """
    scores: dict[str, float] = {}
    kinds: dict[str, Kind] = {}
    tool_words: set[str] = set()
    pairs = zip(messages, literals or map(literals_of, messages), strict=True)
    for position, (message, of_message) in enumerate(pairs, 1):
        recency = _OLDEST + (position / len(messages)) ** 2
        worth = _WORTH[_speaker(message)]
        for call in message.tool_calls:
            if call.name not in tool_words:
                tool_words |= {call.name, *call.input}
        found = [
            (text, kind)
            for text, kind in of_message.items()
            if _is_live(text, kind, message, coding)
        ]
        for text, kind in _without_listings(found) if coding else found:
            if not (message.tool_calls and text in tool_words):
                kinds[text] = kind
                scores[text] = scores.get(text, 0.0) + worth[_COLUMNS.get(kind, 2)] * recency

    def merit(text: str) -> float:
        seldom = text.startswith(_SELDOM_USED_AGAIN)
        return scores[text] / math.pow(len(text) + 1, 0.8) * (0.3 if seldom else 1)

    return {text: kinds[text] for text in sorted(scores, key=merit, reverse=True)}


def _without_listings(found: Iterable[tuple[str, Kind]]) -> Iterator[tuple[str, Kind]]:
    met: dict[str, int] = {}
    for text, kind in found:
        if kind == "identifier":
            yield text, kind
        elif series := _series_of(text):
            met[series] = met.get(series, 0) + 1
            if met[series] <= _OF_A_SERIES:
                yield text, kind


@lru_cache(maxsize=20_000)
def _series_of(text: str) -> str:
    """Empty for what is never worth listing."""
    return "" if _NOBODYS_PATH.search(text) else _SERIAL.sub("0", text)


def _is_live(text: str, kind: Kind, message: Message, coding: bool) -> bool:
    if message.origin == INJECTED:  # The coding tool lists its skills again in any session.
        return kind in _COLUMNS and not text.endswith("/SKILL.md")
    if kind in _COLUMNS:
        return True
    if coding:
        is_said = kind == "number" and message.role != "tool"
        return is_said and bool(_HASH_VERSION_OR_TICKET.fullmatch(text))
    return kind != "command" or message.role != "tool"


def _speaker(message: Message) -> str:
    if message.origin == INJECTED:
        return INJECTED
    # Notes from an earlier compaction hold what tools said too, so they are not the user's.
    return "assistant" if message.origin and message.role == "user" else message.role
