"""What a search query means: which indexed words to look for, and which text must then be there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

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


@dataclass(frozen=True, slots=True)
class Query:
    """Terms that must all stand in one message, each just as typed but for case."""

    terms: tuple[str, ...]
    patterns: tuple[re.Pattern[str], ...]

    @classmethod
    def parse(cls, text: str) -> "Query":
        """Spaces part the terms and double quotes join them. No other character is special."""
        text = text.replace("\0", " ").encode(errors="replace").decode()
        found = (quoted.strip() or bare for quoted, bare in _TERM.findall(text))
        terms = tuple(dict.fromkeys(filter(None, found)))
        spellings = (r"\s+".join(map(re.escape, term.split())) for term in terms)
        return cls(terms, tuple(re.compile(spelling, re.IGNORECASE) for spelling in spellings))

    @property
    def match(self) -> str:
        """The FTS5 expression for the messages worth a look; empty if no term has a word."""
        chunks = [chunk for term in self.terms for chunk in _chunks(term)][:_MOST_WORDS]
        return " ".join(filter(None, map(_phrase, chunks)))

    def ranges(self, text: str) -> list[tuple[int, int]]:
        """Where the terms stand in a text: in order, and not overlapping."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(m.span() for p in self.patterns for m in p.finditer(text)):
            if merged and start <= merged[-1][1]:
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        return merged


def marked(text: str, ranges: Iterable[tuple[int, int]]) -> list[tuple[str, bool]]:
    """The text cut into (piece, whether it is a match), for a template to escape and mark."""
    cuts = [0, *(edge for span in ranges for edge in span), len(text)]
    return [(text[a:b], index % 2 == 1) for index, (a, b) in enumerate(pairwise(cuts)) if a < b]


def _chunks(term: str) -> list[str]:
    return term.split() if _UNSPACED.search(term) else [term]


def _phrase(chunk: str) -> str:
    """A term as a quoted FTS5 phrase, which SQLite tokenises as it did the text."""
    chunk = spaced_out(chunk) or chunk
    if not (words := _WORD.findall(chunk)):
        return ""
    is_open = len(words[-1]) >= _SHORTEST_PREFIX and chunk.endswith(words[-1])
    return '"{}"{}'.format(chunk.replace('"', '""'), "*" * is_open)
