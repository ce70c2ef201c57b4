"""Text as words, for ranking and for checking a model's claim against what was really said."""

import re
import unicodedata
from collections.abc import Set

from explorer.explorations.search.query import spaced_out

_WORD = re.compile(r"[^\W_]+(?:\+\+|#(?!\w))?")
_SPECIFIC = re.compile(r"[\w./-]*(?:\d\d|[a-z]_[a-z]|[a-z]{2}\.[a-z]{2})[\w./-]*", re.I | re.A)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ies|ied|ed|es|(?<!s)s|e|y)$")

COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about after all also an and any are as at be because been before being but by can
        could d did didn do does doesn don for from had has have he her his how i if in into is it
        its just ll m me my no not of on or our re s she should so some such t than that the their
        them then there these they this those to too us ve was we were what when where which while
        who why will with would you your""",
    )
)


def words(text: str) -> list[str]:
    """A text's case-folded words. In a script without spaces, each character is a word."""
    if text.isascii():
        return _WORD.findall(text.lower())
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [piece for word in found for piece in (spaced_out(word) or word).split()]


def stem(word: str) -> str:
    """The prefix that the usual English forms of a word share."""
    return _ENDING.sub("", word)


def stems(text: str) -> set[str]:
    return {stem(word) for word in set(words(text)) - COMMON}


def share_found(claim: Set[str], source: Set[str]) -> float:
    return len(claim & source) / len(claim) if claim else 0.0


def invented(claim: str, source: str) -> list[str]:
    """The numbers, file names and identifiers in a claim that its lower-case source lacks."""
    specifics = (found.strip("./-") for word in claim.split() for found in _SPECIFIC.findall(word))
    return [found for found in dict.fromkeys(specifics) if found.lower() not in source]
