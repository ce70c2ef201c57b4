"""The `bench` use case: plan it, say what it may cost, then measure each way in turn."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Self

from compaction.context.meter import MeteredModel
from explorer import providers
from explorer.common.consent import Consent, Estimate
from explorer.common.errors import Invalid
from explorer.runs.report.bench.ways import WAYS, Measurement, Way, measure, warm_up
from explorer.runs.store.setups import default_setup
from fanout.probes import REPLY_TOKENS

FEWEST_TOKENS, MOST_TOKENS = 100, 1_000_000
_REPLY_ROOM = 600


@dataclass(frozen=True, slots=True)
class Benchmark:
    model: MeteredModel
    ways: Sequence[Way]
    tokens: int

    @classmethod
    async def plan(cls, name: str | None, way_ids: Sequence[str], tokens: int) -> Self:
        """With no name, the default model; with no ids, every way. Nothing is sent yet."""
        if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
            raise Invalid(f"--tokens must be from {FEWEST_TOKENS} to {MOST_TOKENS:,}.")
        model = await providers.open_described(
            name or (await default_setup()).answer_model, thinking=False
        )
        if (window := await model.window()) and tokens + _REPLY_ROOM > window:
            raise Invalid(
                f"{model.ref} has a window of {window:,} tokens, and the probes need room too. "
                f"Use --tokens {window - _REPLY_ROOM} or less."
            )
        ways = [way for way in WAYS if not way_ids or way.id in way_ids]
        return cls(MeteredModel(model), ways, tokens)

    @property
    def consent(self) -> Consent:
        """The worst-case cost to agree to: nothing cached, and every reply at its cap."""
        calls, rates = sum(2 + len(way.probes) for way in self.ways), self.model.rates()
        estimate = Estimate.of_calls(calls * self.tokens, calls * REPLY_TOKENS, rates)
        return Consent(self.model, "the benchmark's worst case", estimate)

    async def run(self, progress: Callable[[int, int, str], None]) -> AsyncIterator[Measurement]:
        """`progress` is told the ways done, the ways in all, and the step under way."""

        def steps_of(label: str, done: int) -> Callable[[str], None]:
            return lambda step: progress(done, len(self.ways), f"{label}: {step}")

        sizer = await warm_up(self.model, steps_of("Loading the model", 0))
        for done, way in enumerate(self.ways):
            yield await measure(way, self.model, self.tokens, sizer, steps_of(way.label, done))
