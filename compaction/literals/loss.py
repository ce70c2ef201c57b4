"""Which literals of one context no longer stand in another."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property

from compaction.context.messages import Message
from compaction.formats.plain_text import full_text
from compaction.literals.finder import LETTERS, Kind, Literal, find_literals, literals_of

_WORD = re.compile(f"[{LETTERS}]+")


def lost_literals(before: Sequence[Message], after: Sequence[Message]) -> dict[str, Kind]:
    """Each literal that `after` lacks, with its kind, in the order that they were first said."""
    return _missing(literals_in(message for message in before if message.role != "system"), after)


def mark_lost(text: str, lost: Container[str]) -> list[str | Literal]:
    """The whole text in order, as plain pieces and the lost literals between them."""
    pieces: list[str | Literal] = []
    position = 0
    for literal in find_literals(text):
        if literal.start >= position and literal.text in lost:
            pieces += [text[position : literal.start], literal]
            position = literal.end
    return [piece for piece in (*pieces, text[position:]) if piece]


def literals_in(messages: Iterable[Message]) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    for message in messages:
        found.update(literals_of(message))
    return found


def stands_in(literal: str, text: str) -> bool:
    """Whether the text holds the literal as a whole word: 80 does not stand in 8080."""
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        if not _joined(text, start) and not _joined(text, end):
            return True
        start = text.find(literal, start + 1)
    return False


def _joined(text: str, position: int) -> bool:
    return 0 < position < len(text) and bool(_WORD.fullmatch(text, position - 1, position + 1))


class Standing:
    """`literal in Standing(messages)`, fast enough to ask of every literal in a long history."""

    def __init__(self, messages: Sequence[Message]):
        self._messages = messages
        self._found = literals_in(messages)

    def __contains__(self, literal: object) -> bool:
        if not isinstance(literal, str):
            return False
        if literal in self._found:
            return True
        # It may yet be part of a longer literal, as a file's name is of its path.
        if (first := _WORD.search(literal)) and first[0] not in self._tokens:
            return False  # Most lost ones end here, before all their words are looked up.
        holders = [self._tokens.get(word, ()) for word in _WORD.findall(literal)]
        if not all(holders):
            return False
        if not holders or len(literal.split()) > 1:
            return stands_in(literal, self._text)
        fewest = min(holders, key=len)
        return stands_in(literal, " ".join(fewest))

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(full_text, self._messages))

    @cached_property
    def _tokens(self) -> Mapping[str, Sequence[str]]:
        """For each word, the stretches between spaces that hold it."""
        tokens = defaultdict(list)
        for token in set(self._text.split()):
            for word in set(_WORD.findall(token)):
                tokens[word].append(token)
        return tokens


def _missing(literals: dict[str, Kind], messages: Sequence[Message]) -> dict[str, Kind]:
    standing = Standing(messages)
    return {text: kind for text, kind in literals.items() if text not in standing}
