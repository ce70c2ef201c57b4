"""Compares a Digest's facts with a project's CLAUDE.md and AGENTS.md, which it only reads."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from compaction.context.json_values import Json
from explorer.digests.words import share_found, stems, words
from explorer.explorations.saved.membership import on_this_machine
from explorer.transcripts.base.files import open_text

NAMES = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", ".claude/CLAUDE.md")

_KNOWN = 0.7
"""The share of a fact's words that one passage must hold."""
_MOST_CHARS = 1_000_000
_PASSAGE_BREAK = re.compile(r"\n(?=[ \t]*(?:[-*+#|\n]|\d+\. ))")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?;])\s+")
_DENIALS = frozenset({"not", "no", "never", "t", "avoid", "without"})


@dataclass(frozen=True, slots=True)
class Passage:
    file: str
    text: str
    stems: frozenset[str]


@dataclass(frozen=True, slots=True)
class Instructions:
    files: tuple[Path, ...]
    passages: tuple[Passage, ...]

    def stating(self, fact: str) -> Passage | None:
        """The passage that already states a fact, with the same numbers and not negated."""
        claim = stems(fact)
        numbers = {word for word in claim if word.isdigit()}
        alike = (
            passage
            for passage in self.passages
            if numbers <= passage.stems
            and share_found(claim, passage.stems) >= _KNOWN
            and _denies(passage.text) == _denies(fact)
        )
        return max(alike, key=lambda p: (len(claim & p.stems), -len(p.text)), default=None)


@dataclass(frozen=True, slots=True)
class Diff:
    files: tuple[Path, ...]
    known: list[tuple[Json, Passage]]
    new: list[Json]

    @property
    def markdown(self) -> str:
        """The new, supported facts as a list to paste into an instruction file."""
        return "".join(f"- {fact['text']}\n" for fact in self.new if fact["supported"])


def diff(facts: Iterable[Json], project: str) -> Diff:
    instructions = read_instructions(project)
    stated = [(fact, instructions.stating(fact["text"])) for fact in facts]
    known = [(fact, passage) for fact, passage in stated if passage]
    return Diff(instructions.files, known, [fact for fact, passage in stated if not passage])


def read_instructions(project: str) -> Instructions:
    """The instruction files in the project's folder and above it, up to a repository's root."""
    files: list[Path] = []
    passages: list[Passage] = []
    for path in (folder / name for folder in _folders(project) for name in NAMES):
        with suppress(OSError, ValueError):
            if path.is_file():
                with open_text(path) as file:
                    text = file.read(_MOST_CHARS)
                files.append(path)
                passages += (Passage(path.name, p, frozenset(stems(p))) for p in _passages(text))
    return Instructions(tuple(files), tuple(passages))


def _folders(project: str) -> list[Path]:
    chain = [each for folder in on_this_machine([project]) for each in (folder, *folder.parents)]
    with suppress(OSError):
        for depth, folder in enumerate(chain):
            if (folder / ".git").exists():
                return chain[: depth + 1]
    return chain[:1]


def _passages(text: str) -> Iterator[str]:
    for block in _PASSAGE_BREAK.split(text.replace("\r\n", "\n")):
        lines = block.strip().split("\n")
        yield from dict.fromkeys([*lines, *_SENTENCE_BREAK.split(" ".join(block.split()))])


def _denies(text: str) -> bool:
    return not _DENIALS.isdisjoint(words(text))
