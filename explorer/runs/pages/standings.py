"""A comparison as its page shows it: the table, the charts, the quiz and the trial."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from compaction import Usage, strategies
from compaction.formats.records import from_record
from compaction.quiz import Answer, Question, Score
from explorer.providers import rates_of
from explorer.runs.compare.trials import obstacle_to
from explorer.runs.compare.work import Work
from explorer.runs.engine import asides
from explorer.runs.models import Card, Turn
from explorer.runs.pages.presenters import Step, steps_of
from explorer.runs.store.records import FULL, Attempt, Comparison
from explorer.web.charts import Point, PointChart, Tone

_CONTROL = "truncate"


@dataclass(frozen=True, slots=True)
class Entry:
    """One context in the comparison: the full one, or a strategy's."""

    number: int
    key: str
    name: str
    description: str
    tone: Tone
    card: Card | None = None
    tokens: int | None = None
    """`None` until it has been made."""
    kept: float | None = None
    """The mean of its scorecard's rows."""
    score: Score | None = None
    quiz_error: str = ""

    @property
    def is_control(self) -> bool:
        return self.tone == "grey"


@dataclass(frozen=True, slots=True)
class Column:
    """One answer of the trial."""

    attempt: Attempt
    steps: list[Step]
    waiting: bool
    obstacle: str


class Standings:
    def __init__(self, turn: Turn, work: Work | None) -> None:
        self.turn, self.work = turn, work
        self.comparison = Comparison.from_json(turn.comparison)
        self.questions = [Question(*pair) for pair in self.comparison.questions]

    @cached_property
    def entries(self) -> list[Entry]:
        cards = {card.probe.id: card for card in asides.cards_of(self.turn, "compare")}
        wanted = {*self.comparison.strategies, *cards}
        shown = sorted(
            (strategy for strategy in strategies() if strategy.id in wanted),
            key=lambda strategy: (strategy.id == _CONTROL, strategy.uses_model),
        )
        tokens, score = self.turn.tokens_after, self._score(FULL)
        entries = [Entry(0, FULL, "Full context", "Nothing goes.", "grey", None, tokens, 1, *score)]
        for number, strategy in enumerate(shown, 1):
            tone: Tone = "violet" if strategy.uses_model else "blue"
            card = cards.get(strategy.id)
            result = card.result if card and card.replacement is not None else None
            key = card.probe_id if card else ""
            entries.append(
                Entry(
                    number,
                    key,
                    strategy.name,
                    strategy.description,
                    "grey" if strategy.id == _CONTROL else tone,
                    card,
                    result.result_tokens if result else None,
                    card.scores.mean if card and result else None,
                    *self._score(key),
                )
            )
        return entries

    @property
    def made(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.tokens is not None]

    @property
    def best(self) -> Entry | None:
        """The entry within the budget that keeps the most, if any keeps something."""
        within = [e for e in self.made[1:] if (e.tokens or 0) <= self.comparison.budget]
        keeping = [entry for entry in within if entry.kept]
        return max(keeping, key=lambda e: (e.kept, -(e.tokens or 0)), default=None)

    @property
    def own_cards(self) -> list[Card]:
        """The turn's own baselines, which can be tried too."""
        return [card for card in self.turn.current_cards() if card.replacement is not None]

    @property
    def ticked(self) -> list[str]:
        """The contexts to try: the last trial's, or else the full one and likely baselines."""
        if trial := self.comparison.trial:
            return [attempt.key for attempt in trial.attempts]
        summaries = [entry for entry in self.made if entry.tone == "violet"]
        likely = [entry.key for entry in (self.best, *summaries[:1]) if entry]
        return [FULL, *(likely or [card.probe_id for card in self.own_cards[:1]])]

    @property
    def with_model(self) -> bool:
        wanted = self.comparison.strategies
        return not wanted or any(s.uses_model and s.id in wanted for s in strategies())

    @property
    def kept_chart(self) -> PointChart | None:
        shares = [(entry, entry.kept) for entry in self.made]
        return self._chart("Share kept against size", shares)

    @property
    def quiz_chart(self) -> PointChart | None:
        shares = [(entry, entry.score.share if entry.score else None) for entry in self.made]
        return self._chart("Quiz score against size", shares)

    @property
    def question_cost(self) -> Usage:
        """The estimated cost of one quiz question under every context, uncached."""
        tokens = sum(entry.tokens or 0 for entry in self.made)
        rates = rates_of(self.turn.run.answer_ref)
        return Usage(prompt=tokens, cost_usd=tokens * rates.input if rates else None)

    @property
    def failed_control(self) -> Score | None:
        """The full context's score, if it is too low for the others to mean much."""
        score = self.entries[0].score
        return score if score and 2 * score.correct < len(score.answers) else None

    @property
    def unquizzed(self) -> int:
        return sum(entry.score is None for entry in self.made)

    @property
    def answers(self) -> Iterator[tuple[Question, list[tuple[Entry, Answer]]]]:
        for number, question in enumerate(self.questions):
            yield question, [(e, e.score.answers[number]) for e in self.made if e.score]

    @property
    def columns(self) -> Iterator[Column]:
        work = self.work
        trial = (work and work.trial) or self.comparison.trial
        for attempt in trial.attempts if trial else ():
            waiting = bool(work and work.kind == "try" and not attempt.usages and not attempt.error)
            streaming = work.answers.get(attempt.key) if work and waiting else None
            messages = streaming.steps if streaming else list(map(from_record, attempt.steps))
            is_open = attempt.answered and not work and trial and not trial.adopted
            obstacle = obstacle_to(self.turn, attempt) if is_open else ""
            yield Column(attempt, list(steps_of(messages)), waiting, obstacle)

    @property
    def calls(self) -> list[Usage]:
        costs = (cost for cost in self.turn.overheads if cost["purpose"] in asides.COMPARING)
        return list(map(Usage.from_json, costs))

    @property
    def spent(self) -> Usage | None:
        return Usage.total(calls) if (calls := self.calls) else None

    def _score(self, key: str) -> tuple[Score | None, str]:
        sitting = self.comparison.sittings.get(key)
        if sitting is None or not 0 < len(sitting.given) == len(self.questions):
            return None, sitting.error if sitting else ""
        return Score(tuple(map(Answer, self.questions, sitting.given)), Usage()), ""

    def _chart(self, title: str, shares: list[tuple[Entry, float | None]]) -> PointChart | None:
        points = [
            Point(entry.tokens or 0, share, str(entry.number), entry.name, entry.tone)
            for entry, share in shares
            if share is not None
        ]
        return PointChart(title, points, self.comparison.budget, "budget") if points[1:] else None
