"""One evaluation: every chosen strategy at every cut of every session."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from compaction import Message, ModelError, Sizer, Strategy, Usage
from compaction.context.json_values import Json, known
from compaction.context.meter import MeteredModel, cost_floor
from compaction.context.model import LASTING_ERRORS
from compaction.context.text import count
from compaction.evaluation import Case
from explorer.common.consent import Consent, Estimate
from explorer.common.errors import EXPLAINED
from explorer.common.redaction import mask_message
from explorer.evaluation.corpus import Corpus
from explorer.evaluation.results import OWN, Table, Trial, Trials
from explorer.transcripts.cases import cases_before_prompts, own_compactions
from explorer.transcripts.transcript import Transcript

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class _Cut:
    case: Case
    budget: int
    own: Sequence[Message] | None = None
    """What the tool left, if it compacted here."""


@dataclass
class Study:
    corpus: Corpus
    strategies: Sequence[Strategy]
    budgets: Sequence[int]
    cuts: int
    """The most to make before the prompts of one session."""
    least_tokens: int
    model: MeteredModel | None = None
    files_done: int = 0
    _trials: dict[int | None, Trials] = field(default_factory=dict)

    def consent(self, progress: Progress) -> Consent:
        """It reads every file once, to know how much would be sent."""
        assert self.model
        rates, paid = self.model.rates(), sum(s.uses_model for s in self.strategies)
        estimates = []
        for done, file in enumerate(self.corpus.files):
            progress(done, len(self.corpus.files))
            for cut in (cut for each in self.corpus.sessions(file) for cut in self._cuts(each)):
                size = Sizer().total(cut.case.before)
                estimates += [Estimate.of_summary(size, cut.budget, rates)] * paid
        what = count(len(estimates), "compaction")
        return Consent(self.model, what, Estimate.total(estimates), private=True)

    async def run(self, progress: Progress) -> None:
        """If it is stopped, the cuts that every strategy has finished stand."""
        for file in self.corpus.files:
            progress(self.files_done, len(self.corpus.files))
            for session in self.corpus.sessions(file):
                for cut in self._cuts(session):
                    await self._try(session.id, cut)
            self.files_done += 1

    def tables(self) -> list[Table]:
        budgets = (budget for budget in (*self.budgets, None) if budget in self._trials)
        return [self._trials[budget].table(budget, self.corpus.family) for budget in budgets]

    @property
    def usage(self) -> Usage | None:
        return Usage.total(self.model.usages) if self.model else None

    def to_json(self) -> Json:
        tables = self.tables()
        unread = self.corpus.unread.items()
        return known(
            files=len(self.corpus.files),
            filesDone=self.files_done,
            unread=[{"path": str(path), "error": error} for path, error in unread],
            beforePrompts=[table.to_json() for table in tables if table.budget],
            ownCompactions=next((table.to_json() for table in tables if not table.budget), None),
            model=self.model.ref.to_json() if self.model else None,
            usage=self.usage.to_json() if self.usage else None,
            atLeast=known(costUsd=self.model and cost_floor(self.model.usages)) or None,
        )

    def _cuts(self, session: Transcript) -> Iterator[_Cut]:
        entries = session.entries
        for case in cases_before_prompts(entries, most=self.cuts, least_tokens=self.least_tokens):
            yield from (_Cut(case, budget) for budget in self.budgets)
        for case, own in own_compactions(entries):
            yield _Cut(case, Sizer().total(own), own)

    async def _try(self, session: str, cut: _Cut) -> None:
        results: dict[str, Trial | str] = {}
        if cut.own:
            results[OWN] = Trial.of(session, cut.case.judge(cut.own))
        for strategy in self.strategies:
            results[strategy.id] = await self._trial(session, cut, strategy)
        self._trials.setdefault(None if cut.own else cut.budget, Trials()).add(session, results)

    async def _trial(self, session: str, cut: _Cut, strategy: Strategy) -> Trial | str:
        case, model = cut.case, self.model if strategy.uses_model else None
        if model and Consent(model, private=True).warning:
            case = Case([*map(mask_message, case.before)], [*map(mask_message, case.later)])
        try:
            outcome = await case.run(strategy.id, cut.budget, model)
        except EXPLAINED as error:
            is_lasting = isinstance(error, ModelError) and error.kind in LASTING_ERRORS
            if is_lasting and not (model and model.usages):
                raise
            return str(error)
        except Exception as error:  # One package's bug must not cost the others their results.
            return f"{type(error).__name__}: {error}"
        return Trial.of(session, outcome)
