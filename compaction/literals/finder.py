"""Literals: the exact strings that a paraphrase loses. Keeping one is not understanding it."""

import re
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from sys import intern
from threading import Lock
from weakref import WeakValueDictionary

from compaction.context.messages import Message
from compaction.formats.plain_text import full_text

Kind = typing.Literal["url", "path", "identifier", "command", "error", "number", "name"]
"""A number may also be a code with digits in it: a version, a hash, a ticket."""


@dataclass(frozen=True, slots=True)
class Literal:
    text: str
    kind: Kind
    start: int
    end: int


# Not \w: in scripts written without spaces, prose runs straight into an identifier.
_UPPER = "A-ZÀ-ÖØ-ÞΆΈ-ΫЀ-Я"
_LOWER = "a-zß-öø-ɏά-ώа-џ"
LETTERS = f"0-9_{_UPPER}{_LOWER}"
"""The characters that continue a word, for use inside a character class."""

_EXTENSION = r"\.[a-z][a-z0-9]{0,7}+"
_FILE_TYPES = (
    "c|cc|cfg|conf|cpp|cs|css|csv|db|docx|env|gif|go|gz|h|hpp|html|ini|ipynb|java|jpe?g|js|jsonl?"
    "|jsx|kt|lock|lua|mdx?|[mc][jt]s|pdf|php|png|py|rb|rs|scss|sh|sql|svg|swift|toml|tsv|tsx?|txt"
    "|vue|wav|webp|xlsx|xml|ya?ml|zip|com|org|net|io|dev"
)
_PROGRAMS = (
    "apt|brew|bun|cargo|curl|docker|gh|git|gradle|kubectl|mvn|npm(?! error| warn)|npx|pip3?|pnpm"
    "|psql|pytest|python3?|ruff|ssh|sudo|terraform|uvx?|yarn"
)

# Every repeat is bounded or possessive, so that no input takes more than linear time.
_WORDS = re.compile(
    rf"""(?<![{LETTERS}])(?=[{LETTERS}./~@ァ-ヺ])(?![a-z]++[ ,\n]|(?<=\\)[nt])(?:
      (?P<url>[a-z]{{2,10}}://[^\s"'`<>()\[\]{{}}\\|\u3000-\u303f\uff00-\uffef]{{0,500}}[\w/=])
    | (?P<path>
        [A-Za-z]:(?:\\[\w.-]{{1,80}}+){{1,30}}(?<!\.)
      | (?<![<./@-])(?:
          (?:~?/|\.\.?/|[{LETTERS}.@][\w.@-]{{0,80}}+/)(?:[\w.@-]{{1,80}}+/){{0,30}}+
          (?:[\w.-]{{0,80}}{_EXTENSION}(?![{LETTERS}]))
        | (?:~?/|\.\.?/|[{LETTERS}.@][\w.@-]{{0,80}}+/)(?:[\w.@-]{{1,80}}/){{1,30}}
          [{LETTERS}.-]{{0,80}}[{LETTERS}]
        | (?:~/|\.\.?/|@[\w-]{{1,80}}+/)[{LETTERS}.-]{{0,80}}[{LETTERS}]
        | [{LETTERS}.][{LETTERS}.@-]{{0,80}}\.(?:{_FILE_TYPES})(?![{LETTERS}(])
      ))
    | (?P<identifier>(?=[{LETTERS}]{{3,80}}+(?![{LETTERS}]))(?:
          _*+[{_UPPER}{_LOWER}][{_UPPER}{_LOWER}0-9]*+_[{LETTERS}]*+
        | _++[{_UPPER}{_LOWER}][{LETTERS}]*+
        | [A-Z]*+[a-z][a-z0-9]*+[A-Z][{LETTERS}]*+
        | [A-Z][A-Z0-9]++[a-z]{{2}}[{LETTERS}]*+
      ))
    | (?P<number>(?:
          [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
        | [0-9](?:[.,:/-]?[0-9]){{1,40}}+(?![→\t|])(?:%|[A-Za-z]{{1,3}}+)?
        | (?=[a-f]{{0,63}}+[0-9])[0-9a-f]{{7,64}}+
        | (?:[A-Z]{{2,10}}+-|[A-Za-z]{{1,20}}+)[0-9][A-Za-z0-9]{{0,40}}+(?:\.[0-9]{{1,9}}+){{0,3}}
      )(?![{LETTERS}]))
    | (?P<name>
        (?<=[{_LOWER},][ ])[{_UPPER}][{_UPPER}{_LOWER}]{{2,30}}+(?![{LETTERS}])
        (?:[ ][{_UPPER}][{_LOWER}]{{2,30}}+(?![{LETTERS}]|[./][a-z])){{0,2}}
      | [ァ-ヺ][ァ-ヺー]{{2,30}}
    ))""",
    re.VERBOSE,
)
_LINE = r"[^\n`]{3,120}(?<![\s.,;:])(?![^\s.,;:`])"
_PHRASES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("command", re.compile(rf"`((?:{_PROGRAMS}|go|make|node) [^\n`]{{1,120}})`")),
    ("command", re.compile(rf"\n(?:\$ |command: |cmd: |(?=(?:{_PROGRAMS}) -*[a-z]))({_LINE})")),
    ("name", re.compile(r"[「『《]([^\n`」』》]{2,30})[」』》]")),
)
# A search that begins with fixed text is many times faster, so an error is found from its colon.
# Quoted in prose, it ends with its sentence.
_ERROR_TAIL = re.compile(
    r":(?:(?<=[Ee]rror:)|(?<=Exception:)|(?<=ERROR:)|(?<=fatal:)) "
    r"(?:(?!\. [A-Z])[^\n`]){3,120}(?<![\s.,;:])(?![^\s.,;:`])"
)
_ERROR_HEAD = re.compile(r"[A-Za-z]+\Z")
_kind: Callable[[re.Match[str]], Kind] = attrgetter("lastgroup")


def find_literals(text: str) -> list[Literal]:
    """In order of position. A command or an error may have other literals inside it."""
    words = ((_kind(match), *match.span()) for match in _WORDS.finditer(text))
    spans = chain(words, _phrases(text))
    found = [Literal(text[start:end], kind, start, end) for kind, start, end in spans]
    return sorted(found, key=lambda literal: (literal.start, -literal.end))


def _phrases(text: str) -> Iterator[tuple[Kind, int, int]]:
    for kind, pattern in _PHRASES:
        for match in pattern.finditer(text):
            yield kind, *match.span(1)
    for match in _ERROR_TAIL.finditer(text):
        if head := _ERROR_HEAD.search(text, max(match.start() - 40, 0), match.start()):
            yield "error", head.start(), match.end()


class _Found(dict[str, Kind]):
    """Unlike a plain dict, it can be held weakly."""


class _Index:
    """Remembers each message's literals: baselines are made again after every turn.

    It holds hashes, not messages, and when full it lets go of all that nobody else holds.
    """

    def __init__(self, capacity: int):
        self._capacity = capacity
        self._weight = 0
        self._held: list[_Found] = []
        self._found: WeakValueDictionary[int, _Found] = WeakValueDictionary()
        self._looking: dict[int, Lock] = {}

    def literals_of(self, message: Message) -> Mapping[str, Kind]:
        key = hash((message.text, message.tool_calls))
        if (found := self._found.get(key)) is not None:
            return found
        # A fan-out's baselines all ask at once, each in a thread. One looks, and the others wait.
        with self._looking.setdefault(key, Lock()):
            if (found := self._found.get(key)) is None:
                found = self._found[key] = self._find(full_text(message))
        self._looking.pop(key, None)
        return found

    def _find(self, text: str) -> _Found:
        found = _Found({intern(match[0]): _kind(match) for match in _WORDS.finditer(text)})
        found.update((text[start:end], kind) for kind, start, end in _phrases(text))
        if self._weight > self._capacity:
            self.clear()
        self._held.append(found)
        self._weight += len(found) + 2
        return found

    def clear(self) -> None:
        self._held, self._weight = [], 0


INDEX = _Index(capacity=150_000)
literals_of = INDEX.literals_of
