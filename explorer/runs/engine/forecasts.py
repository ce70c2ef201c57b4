"""The model calls that an action on a run would make, worked out before anything is sent."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.utils import timezone

from compaction import Model, ModelError, ModelRef, Sizer, Strategy, strategies, system, user
from explorer import providers
from explorer.common.consent import Consent, Estimate, Part, summary_tokens
from explorer.common.threads import in_thread
from explorer.runs.models import Run, Turn
from explorer.runs.store.setups import Setup
from fanout import Probe

ANSWER_TOKENS = 800
"""Assumed. An answer that thinks or uses tools can take many times more."""

_CACHE_LIFE = timedelta(minutes=5)


@dataclass(slots=True)
class _Tokens:
    prompt: int = 0
    output: int = 0
    cached: int = 0


class Forecast:
    """Tell it what is to be done on a context of `tokens`, in order, then take its `consent`."""

    def __init__(self, setup: Setup, tokens: int, warm_on: ModelRef | None = None) -> None:
        self.setup, self.tokens = setup, tokens
        self.largest: dict[ModelRef, int] = {}
        """The longest prompt that each model must take whole."""
        self._cached = {warm_on: tokens} if warm_on else {}
        self._calls: dict[tuple[str, ModelRef], _Tokens] = defaultdict(_Tokens)

    @classmethod
    def of_new_run(cls, setup: Setup) -> Self:
        return cls(setup, Sizer().total([system(setup.system_prompt)]))

    @classmethod
    def of_run(cls, run: Run) -> Self:
        """On its live context."""
        newest = run.turns.exclude(position=None).defer("steps", "comparison").last()
        return cls(Setup.of(run), run.context_tokens, _warm_on(newest) if newest else None)

    @classmethod
    def of_turn(cls, turn: Turn) -> Self:
        """On the context as it was after this turn."""
        return cls(Setup.of(turn.run), turn.tokens_after, _warm_on(turn))

    @property
    def fanout_model(self) -> ModelRef:
        return self.setup.fanout_model or self.setup.answer_model

    def add(self, what: str, model: ModelRef, prompt: int, output: int, cached: int = 0) -> None:
        tokens = self._calls[what, model]
        tokens.prompt += prompt
        tokens.output += output
        tokens.cached += cached

    def ask(self, question: str, window: int | None = None) -> Self:
        """A whole turn. With the run's `window`, that includes an automatic compaction."""
        setup = self.setup
        self.tokens += Sizer().total([user(question)])
        self._on_prefix("The answer", setup.answer_model, ANSWER_TOKENS)
        self.largest[setup.answer_model] = self._cached[setup.answer_model] = self.tokens
        self.tokens += ANSWER_TOKENS
        self.probe(setup.probes)
        if 0 < (window or 0) * setup.compact_at // 100 <= self.tokens:
            self.compact("Automatic compaction", [setup.compact_with])
        return self

    def probe(self, probes: Iterable[Probe]) -> Self:
        for probe in probes:
            model = probe.model_ref or self.fanout_model
            if probe.kind == "annotation":
                self._on_prefix("Annotations", model, probe.reply_tokens)
                self.largest.setdefault(model, self.tokens)
            else:
                self.compact("Baselines", [probe.strategy_id], probe.options.budget, model)
        return self

    def compact(
        self, what: str, ids: list[str], budget: int | None = None, model: ModelRef | None = None
    ) -> Self:
        model, output = model or self.fanout_model, summary_tokens(self.tokens, budget)
        for strategy in _paid(ids):
            if strategy.warm:
                self._on_prefix(what, model, output)
            else:
                self.add(what, model, self.tokens, output)
        return self

    async def consent(self) -> Consent | None:
        """`None` if no model would be asked."""
        models: list[Model] = []
        parts = []
        for (what, ref), tokens in self._calls.items():
            with suppress(ModelError):  # The action itself says why it cannot open a model.
                models.append(model := await providers.open_described(ref))
                rates = await in_thread(model.rates)
                estimate = Estimate.of_calls(tokens.prompt, tokens.output, rates, tokens.cached)
                parts.append(Part(what, ref, estimate))
        total = Estimate.total(part.estimate for part in parts)
        return Consent(models[0], estimate=total, parts=tuple(parts)) if parts else None

    def _on_prefix(self, what: str, model: ModelRef, output: int) -> None:
        self.add(what, model, self.tokens, output, self._cached.get(model, 0))
        if self.setup.schedule != "parallel":  # Calls sent at once cannot warm it for each other.
            self._cached[model] = self.tokens


def _paid(ids: list[str]) -> list[Strategy]:
    return [strategy for strategy in strategies() if strategy.uses_model and strategy.id in ids]


def _warm_on(turn: Turn) -> ModelRef | None:
    """The model that answered this turn, if its cache is likely to hold the live context still."""
    is_recent = timezone.now() - turn.asked_at < _CACHE_LIFE
    is_live = not turn.is_seed and turn.context == turn.run.context
    return turn.run.answer_ref if is_recent and is_live else None
