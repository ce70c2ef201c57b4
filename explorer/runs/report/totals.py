"""A Run's calls added up, and what the cache saved on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from compaction.context.json_values import Json, known
from compaction.context.usage import Rates
from explorer.common.figures import duration, number
from explorer.providers import rates_of
from explorer.runs.report.calls import Call
from explorer.usage.sums import Sum
from explorer.usage.totals import Totals

_TIMEABLE_TOKENS = 100
"""Below this, a prompt's reading time is mostly overhead."""


@dataclass(frozen=True)
class TimedTotals(Totals):
    """A Run also knows how long its calls took."""

    headings = (
        "Calls", "Failed", "Prompt", "Cached", "Evaluated", "Output", "Cost",
        "Median latency", "Median queue",
    )  # fmt: skip

    calls: Sequence[Call]
    latency: Sum
    median_latency_ms: float | None
    median_queued_ms: float | None

    @classmethod
    def of_calls(cls, label: str, calls: Sequence[Call]) -> Self:
        latencies = [call.latency_ms for call in calls if call.latency_ms is not None]
        totals = Totals.of(label, [call.usage for call in calls])
        return cls(
            **vars(replace(totals, failed=sum(call.error is not None for call in calls))),
            calls=calls,
            latency=Sum.of(call.latency_ms for call in calls),
            median_latency_ms=median(latencies) if latencies else None,
            median_queued_ms=median(call.queued_ms for call in calls) if calls else None,
        )

    @property
    def cells(self) -> list[str]:
        return [
            number(self.count),
            number(self.failed),
            *(each.as_tokens for each in (self.prompt, self.cached, self.evaluated, self.output)),
            self.cost.as_dollars,
            duration(self.median_latency_ms),
            duration(self.median_queued_ms),
        ]

    def sums(self) -> dict[str, Sum]:
        return super().sums() | {"latencyMs": self.latency}

    def to_json(self) -> Json:
        return super().to_json() | known(
            failed=self.failed,
            medianLatencyMs=self.median_latency_ms,
            medianQueuedMs=self.median_queued_ms,
        )

    @property
    def estimated_cached(self) -> int:
        shares = ((call.cached_share_estimate or 0, call.usage.prompt or 0) for call in self.calls)
        return round(sum(share * prompt for share, prompt in shares))


@dataclass(frozen=True, slots=True)
class Savings:
    """What the reported cache reads would have cost uncached. Both figures are estimates."""

    usd: float | None
    """At today's list prices, less what writing to the cache cost extra."""
    ms: float | None
    """At the speed at which each model read its uncached tokens in this run."""

    @classmethod
    def of(cls, calls: Sequence[Call]) -> Self:
        cached = [call for call in calls if call.usage.cached or call.usage.cache_write]
        if not cached:
            return cls(None, None)
        models = {call.model for call in cached}
        rates = {model: rates_of(model) for model in models}
        speeds = {m: _ms_per_token([call for call in calls if call.model == m]) for m in models}
        usd = Sum.of(_usd_saved(call, rates[call.model]) for call in cached)
        ms = Sum.of((speed := speeds[c.model]) and speed * (c.usage.cached or 0) for c in cached)
        return cls(usd.exact, ms.exact)


def _usd_saved(call: Call, rates: Rates | None) -> float | None:
    if rates is None:
        return None
    discount = (call.usage.cached or 0) * (rates.input - rates.cache_read)
    return discount - (call.usage.cache_write or 0) * (rates.cache_write - rates.input)


def _ms_per_token(calls: Sequence[Call]) -> float | None:
    timed = [
        (usage.prompt_ms, usage.evaluated)
        for usage in (call.usage for call in calls)
        if usage.prompt_ms and usage.evaluated and usage.evaluated >= _TIMEABLE_TOKENS
    ]
    return sum(ms for ms, _ in timed) / sum(tokens for _, tokens in timed) if timed else None
