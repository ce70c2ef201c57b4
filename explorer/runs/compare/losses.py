"""The loss view: a baseline's context, message by message, with the lost literals marked."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import get_args

from compaction import Message, lost_literals
from compaction.context.sizes import estimate_message
from compaction.context.text import parts
from compaction.formats.plain_text import full_text
from compaction.literals.finder import Literal, literals_of
from compaction.literals.loss import mark_lost
from compaction.result import Fate
from explorer.common.scores import Scores
from explorer.runs.store.baselines import Baseline
from explorer.web.charts.base import share

_PIECE_TOKENS = 1500
_PAGE_TOKENS = 6000
_LEAST_ROW_TOKENS = 120
"""What a short or folded message counts for, which holds a page to 50 rows."""
_STRIP_CELLS = 200
_AROUND = 70
"""Characters shown on each side of a literal when only the lost ones are asked for."""


@dataclass(frozen=True, slots=True)
class Row:
    """A message, or one piece of a long one."""

    position: int
    message: Message
    fate: Fate
    text: str
    piece: int = 0


class Loss:
    def __init__(self, baseline: Baseline, *, only_lost: bool = False) -> None:
        self._context, self._fates = baseline.context, baseline.fates
        self._only_lost = only_lost
        self._pinned = set(baseline.card.turn.run.pinned_facts)
        self.lost = lost_literals(self._context.messages, baseline.messages)
        self.scores = Scores.between(self._context.messages, baseline.messages)

    @property
    def counts(self) -> list[tuple[Fate, int]]:
        counted = Counter(self._fates)
        return [(fate, counted[fate]) for fate in get_args(Fate) if counted[fate]]

    @property
    def strip(self) -> Iterator[tuple[Fate, str, str]]:
        """The context from first to last by size: each stretch's fate, start and width."""
        sizes = list(map(estimate_message, self._context.messages))
        start, total = 0, sum(sizes)
        stretches = []
        for fate, group in groupby(zip(self._fates, sizes, strict=True), lambda pair: pair[0]):
            size = sum(size for _, size in group)
            stretches.append((fate, start, size))
            start += size
        for fate, start, size in stretches:
            if len(stretches) <= _STRIP_CELLS or size >= total / (10 * _STRIP_CELLS):
                yield fate, share(start, total), share(size, total)

    @cached_property
    def pages(self) -> list[list[Row]]:
        """The rows in pages of similar size, since one tool result can be as long as a book."""
        pages: list[list[Row]] = [[]]
        filled = 0
        for row in self._rows():
            if filled >= _PAGE_TOKENS:
                pages.append([])
                filled = 0
            pages[-1].append(row)
            filled += max(len(row.text) // (16 if self._only_lost else 4), _LEAST_ROW_TOKENS)
        return pages

    def marked(self, row: Row) -> list[tuple[str, str]]:
        """The row's text in pieces, each with its state: lost, pinned, or none."""
        if row.fate == "kept":
            return [(row.text, "")]
        return [
            (piece.text, "pinned" if piece.text in self._pinned else "lost")
            if isinstance(piece, Literal)
            else (_abridged(piece) if self._only_lost else piece, "")
            for piece in mark_lost(row.text, self._marks)
        ]

    @cached_property
    def _marks(self) -> set[str]:
        return self._pinned | self.lost.keys()

    def _rows(self) -> Iterator[Row]:
        context = self._context
        every = zip(context.positions, context.messages, self._fates, strict=True)
        for position, message, fate in every:
            marks = self._marks.intersection(literals_of(message))
            if self._only_lost and (fate == "kept" or not marks):
                continue
            text = full_text(message)
            if fate == "kept":
                yield Row(position, message, fate, text[:240])
                continue
            for piece, part in enumerate(parts(text, _PIECE_TOKENS) or [""]):
                if not self._only_lost or any(mark in part for mark in marks):
                    yield Row(position, message, fate, part, piece)


def _abridged(text: str) -> str:
    text = re.sub(r"\s+", " ", text)
    return text if len(text) <= 3 * _AROUND else f"{text[:_AROUND]} … {text[-_AROUND:]}"
