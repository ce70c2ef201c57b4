"""What an evaluation found: for each contender and row, a share and its interval.

Cuts of one session hold much the same messages, so they are no independent trials. Each session
gives one share, and the interval counts sessions. A share between 0 and 1 varies less than a coin
does, so Wilson's interval errs on the wide side here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median_low
from typing import Self

from compaction.context.json_values import Json, known
from compaction.evaluation import ROWS, Outcome
from compaction.intervals import wilson

OWN = "own"
"""The key of the coding tool's own compaction, among the ids of strategies."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One contender at one cut. Only the counts are kept, so memory does not grow with losses."""

    session: str
    counts: dict[str, tuple[int, int]]
    """Kept and total, by the keys of the rows that had something to keep."""
    tokens_before: int
    tokens_after: int
    over_budget: bool = False

    @classmethod
    def of(cls, session: str, outcome: Outcome) -> Self:
        counts = {key: (row.kept, row.total) for key, row in outcome.rows.items() if row.total}
        return cls(
            session, counts, outcome.tokens_before, outcome.tokens_after, outcome.over_budget
        )


@dataclass(frozen=True, slots=True)
class Share:
    share: float
    """The mean over sessions, so that a long one weighs no more than a short one."""
    low: float
    high: float
    sessions: int
    kept: int
    total: int

    @classmethod
    def of(cls, counts: Iterable[tuple[str, int, int]]) -> Self | None:
        """From a (session, kept, total) for each cut; `None` if there are none."""
        kept: Counter[str] = Counter()
        total: Counter[str] = Counter()
        for session, cut_kept, cut_total in counts:
            kept[session] += cut_kept
            total[session] += cut_total
        if not total:
            return None
        share = fmean(kept[session] / total[session] for session in total)
        low, high = wilson(share * len(total), len(total))
        return cls(share, low, high, len(total), kept.total(), total.total())

    def to_json(self) -> Json:
        return {
            "share": round(self.share, 4),
            "interval": [round(self.low, 4), round(self.high, 4)],
            "sessions": self.sessions,
            "kept": self.kept,
            "total": self.total,
        }


@dataclass(frozen=True, slots=True)
class Contender:
    key: str
    rows: dict[str, Share]
    cuts: int
    tokens_before: int | None
    tokens_after: int | None
    """Both are medians."""
    over_budget: int
    errors: list[str]
    """One for each cut at which it failed. Those cuts are in no figure."""

    @property
    def name(self) -> str:
        return "tool's own" if self.key == OWN else self.key

    def to_json(self) -> Json:
        return known(
            strategy=self.key,
            cuts=self.cuts,
            medianTokensBefore=self.tokens_before,
            medianTokensAfter=self.tokens_after,
            overBudget=self.over_budget,
            failures=len(self.errors),
            error=next(iter(self.errors), None),
            rows={key: share.to_json() for key, share in self.rows.items()},
        )


@dataclass(frozen=True, slots=True)
class Table:
    """Contenders that were given the same cuts and the same room."""

    budget: int | None
    """`None` at the tools' own compactions, where each was given the room that the tool took."""
    contenders: list[Contender]
    cuts: int
    sessions: int

    @property
    def title(self) -> str:
        if self.budget is None:
            return "Where the tool compacted, in the room that it took"
        return f"Before a prompt, at {self.budget:,} tokens"

    @property
    def rows(self) -> dict[str, str]:
        """The labels of the rows that had something to count."""
        return {k: label for k, label in ROWS.items() if any(k in c.rows for c in self.contenders)}

    def to_json(self) -> Json:
        strategies = [contender.to_json() for contender in self.contenders]
        return known(
            budget=self.budget, cuts=self.cuts, sessions=self.sessions, strategies=strategies
        )


@dataclass(slots=True)
class Trials:
    """The results gathered so far for one Table."""

    sessions: list[str] = field(default_factory=list)
    """One for each cut."""
    results: dict[str, list[Trial | str]] = field(default_factory=lambda: defaultdict(list))
    """By contender: its Trials, and the errors that stand in for some."""

    def add(self, session: str, results: dict[str, Trial | str]) -> None:
        self.sessions.append(session)
        for key, result in results.items():
            self.results[key].append(result)

    def table(self, budget: int | None, family: Callable[[str], str]) -> Table:
        """`family` gives one name to the sessions that share a history."""
        contenders = [_contender(key, results, family) for key, results in self.results.items()]
        return Table(budget, contenders, len(self.sessions), len(set(map(family, self.sessions))))


def _contender(key: str, results: list[Trial | str], family: Callable[[str], str]) -> Contender:
    trials = [result for result in results if isinstance(result, Trial)]
    shares = {
        row: Share.of((family(t.session), *t.counts[row]) for t in trials if row in t.counts)
        for row in ROWS
    }
    return Contender(
        key,
        {row: share for row, share in shares.items() if share},
        len(trials),
        median_low(trial.tokens_before for trial in trials) if trials else None,
        median_low(trial.tokens_after for trial in trials) if trials else None,
        sum(trial.over_budget for trial in trials),
        [result for result in results if isinstance(result, str)],
    )
