"""A scorecard as people read it, in pages and in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from compaction.context.messages import Message
from compaction.context.text import shorten
from compaction.scorecard import LABELS, Scorecard, score
from explorer.common.figures import percent

_PIN_TOKENS = 250
_EXAMPLE = 40


@dataclass(frozen=True, slots=True)
class ScoreRow:
    key: str
    share: float
    kept: int | None = None
    total: int | None = None
    """Unknown for a card that was stored with only its share of literals."""
    lost: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return LABELS[self.key]

    @property
    def figure(self) -> str:
        return percent(self.share) if self.total is None else f"{self.kept:,} of {self.total:,}"


@dataclass(frozen=True, slots=True)
class Scores:
    """The rows that have something to count."""

    rows: tuple[ScoreRow, ...]

    @classmethod
    def of(cls, scorecard: Scorecard | None, literals: Iterable[str] = ()) -> Self:
        """Losses come newest first, but for any `literals`, which are given best first."""
        places = {text: place for place, text in enumerate(literals)}
        rows = []
        for key, tally in scorecard.tallies().items() if scorecard else ():
            lost = [quote.text for quote in reversed(tally.lost)]
            if key == "literals":
                lost.sort(key=lambda text: places.get(text, len(places)))
            if tally.share is not None:
                rows.append(ScoreRow(key, tally.share, tally.kept, tally.total, tuple(lost)))
        return cls(tuple(rows))

    @classmethod
    def between(cls, before: Sequence[Message], after: Sequence[Message]) -> Self:
        from compaction.literals.priority import rank

        return cls.of(score(before, after), rank(before))

    @classmethod
    def stored(
        cls, counts: Mapping[str, Mapping[str, int]] | None, literals_kept: float | None
    ) -> Self:
        """From `Scorecard.counts()`, or else from the share that older cards have instead."""
        if counts is None:
            return cls(() if literals_kept is None else (ScoreRow("literals", literals_kept),))
        pairs = (
            (key, counts[key]["kept"], counts[key]["total"]) for key in LABELS if key in counts
        )
        return cls(
            tuple(ScoreRow(k, kept / total, kept, total) for k, kept, total in pairs if total)
        )

    @property
    def mean(self) -> float | None:
        """For ranking. Every row weighs the same, so a thousand literals cannot hide one rule."""
        return fmean(row.share for row in self.rows) if self.rows else None

    def lines(self) -> list[str]:
        if not self.rows:
            return []
        labels = max(len(row.label) for row in self.rows)
        figures = max(len(row.figure) for row in self.rows)
        lines = ["Kept word for word:"]
        for row in self.rows:
            example = f"  lost: {shorten(as_fact(row.lost[0]), _EXAMPLE)}" if row.lost else ""
            others = f" (+{len(row.lost) - 1:,})" if row.lost[1:] else ""
            lines.append(f"  {row.label:{labels}}  {row.figure:>{figures}}{example}{others}")
        if any(row.lost for row in self.rows):
            lines.append("--json lists the losses, and --pin TEXT keeps one.")
        return lines


def as_fact(text: str) -> str:
    """What to pin for a lost item: all of it on one line, or the start and end of a long one."""
    from compaction.state.excerpts import ends

    return " ".join(ends(text, _PIN_TOKENS).splitlines()).strip()
