"""What a search query means: which indexed words to look for, and which text must then be there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

_UNSPACED = re.compile(
    "(["
    "\u0e00-\u109f"  # Thai, Lao, Tibetan, Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"  # kana and Han
    "\uac00-\ud7af"  # Hangul, whose words take their particles with no space
    "\U0001f900-\U0001faff"  # newer emoji, which SQLite takes for letters
    "])"
)
_TERM = re.compile(r'(?<!\S)"([^"]+)"(?!\S)|(\S+)')
_WORD = re.compile(r"[^\W_]+")
_ASCII = bytes(range(128))
_SHORTEST_PREFIX = 3
_MOST_WORDS = 64
_NEAR_WORDS = 10
_MOST_OCCURRENCES = 2000

Span = tuple[int, int]


def spaced_out(text: str) -> str:
    """Those words of the text that are in a script without spaces, one character to a token.

    A phrase of such tokens finds any run of characters. Doing the same for all text, as a trigram
    index does, would make a sync several times slower.
    """
    # Most text is nearly all ASCII, and dropping that is far quicker than searching it.
    if text.isascii() or not _UNSPACED.search(text.encode().translate(None, _ASCII).decode()):
        return ""
    words = (word for word in text.split() if not word.isascii() and _UNSPACED.search(word))
    return " ".join(_UNSPACED.split(" ".join(words)))


class Tier(NamedTuple):
    """The hits of one quality. No message is in two tiers."""

    expression: str
    """For FTS5; empty to read every message."""
    is_verbatim: bool | None = None
    """Whether the message must hold the query as typed, or must not. `None` for either."""


class Match(NamedTuple):
    """Where a text answers a query best."""

    start: int
    end: int
    quality: tuple[bool, int, int]
    """Higher is better: whether it is the query as typed, how many terms it has, how tightly."""


@dataclass(frozen=True, slots=True)
class Query:
    """Terms that must all stand in one message, each just as typed but for case."""

    text: str
    terms: tuple[str, ...]
    patterns: tuple[re.Pattern[str], ...]
    verbatim: re.Pattern[str]
    """All of the text, quotes included, as in a pasted line of code."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        """Spaces part the terms and double quotes join them. No other character is special."""
        text = text.replace("\0", " ").encode(errors="replace").decode().strip()
        found = (quoted.strip() or bare for quoted, bare in _TERM.findall(text))
        terms = tuple(dict.fromkeys(filter(None, found)))
        return cls(text, terms, tuple(map(_pattern, terms)), _pattern(text))

    def tiers(self, *, anywhere: bool = False) -> list[Tier]:
        """The best first: the query as typed, its words in order, close together, and apart."""
        chunks = [chunk for term in self.terms for chunk in _chunks(term)][:_MOST_WORDS]
        phrases = [] if anywhere else list(filter(None, map(_phrase, chunks)))
        every = " ".join(phrases)
        if self.terms == (self.text,):
            return [Tier(every)]
        if len(phrases) < 2 or _UNSPACED.search(self.text):
            return [Tier(every, True), Tier(every, False)]
        in_order = _phrase(" ".join(self.text.split()[:_MOST_WORDS]))
        near = f"NEAR({every}, {len(_WORD.findall(every)) + _NEAR_WORDS})"
        return [
            Tier(in_order, True),
            Tier(in_order, False),
            Tier(f"{near} NOT {in_order}"),
            Tier(f"({every}) NOT {near} NOT {in_order}"),
        ]

    def best(self, text: str) -> Match | None:
        """The query as typed, or else the shortest stretch with all the terms that the text has."""
        if not self.terms:
            return None
        if spans := _occurrences(self.verbatim, text):
            start, end = next((s for s in spans if not _is_inside_word(text, s[1])), spans[0])
            return Match(start, end, (True, len(self.terms), 0))
        if found := list(filter(None, (_occurrences(each, text) for each in self.patterns))):
            start, end = _shortest_cover(found)
            return Match(start, end, (False, len(found), start - end))
        return None

    def ranges(self, text: str) -> list[Span]:
        """What to mark, in order and not overlapping: the query as typed, or else its terms."""
        spans = _occurrences(self.verbatim, text) if self.terms else []
        spans = spans or [span for each in self.patterns for span in _occurrences(each, text)]
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        return merged


def marked(text: str, ranges: Iterable[Span]) -> list[tuple[str, bool]]:
    """The text cut into (piece, whether it is a match), for a template to escape and mark."""
    cuts = [0, *(edge for span in ranges for edge in span), len(text)]
    return [(text[a:b], index % 2 == 1) for index, (a, b) in enumerate(pairwise(cuts)) if a < b]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)


def _occurrences(pattern: re.Pattern[str], text: str) -> list[Span]:
    """Those that start a word, if any does."""
    spans = [found.span() for found in islice(pattern.finditer(text), _MOST_OCCURRENCES)]
    return [span for span in spans if not _is_inside_word(text, span[0])] or spans


def _is_inside_word(text: str, index: int) -> bool:
    pair = text[index - 1 : index + 1] if index else ""
    return len(pair) == 2 and pair.isalnum() and not _UNSPACED.search(pair)


def _shortest_cover(occurrences: list[list[Span]]) -> Span:
    """The shortest stretch that holds one span of each list."""
    in_order = sorted((span, term) for term, spans in enumerate(occurrences) for span in spans)
    latest: dict[int, Span] = {}  # the one that starts first is first
    covers = []
    for span, term in in_order:
        latest.pop(term, None)
        latest[term] = span
        if len(latest) == len(occurrences):
            covers.append((next(iter(latest.values()))[0], span[1]))
    return min(covers, key=lambda cover: cover[1] - cover[0])


def _chunks(term: str) -> list[str]:
    return term.split() if _UNSPACED.search(term) else [term]


def _phrase(chunk: str) -> str:
    """A term as a quoted FTS5 phrase, which SQLite tokenises as it did the text."""
    chunk = spaced_out(chunk) or chunk
    if not (words := _WORD.findall(chunk)):
        return ""
    is_open = len(words[-1]) >= _SHORTEST_PREFIX and chunk.endswith(words[-1])
    return '"{}"{}'.format(chunk.replace('"', '""'), "*" * is_open)
