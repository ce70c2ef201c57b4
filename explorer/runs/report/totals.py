"""Adding calls up, and what the cache saved on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from compaction.context.model import ModelError, ModelRef
from compaction.context.usage import Rates
from explorer import providers
from explorer.runs.report.calls import Call
from explorer.runs.report.sums import Sum

_TIMEABLE_TOKENS = 100
"""Below this, a prompt's reading time is mostly overhead."""


@dataclass(frozen=True, slots=True)
class Totals:
    label: str
    calls: Sequence[Call]
    failed: int
    prompt: Sum
    cached: Sum
    evaluated: Sum
    output: Sum
    cost: Sum
    latency: Sum
    median_latency_ms: float | None
    median_queued_ms: float | None

    @classmethod
    def of(cls, label: str, calls: Sequence[Call]) -> Self:
        usages = [call.usage for call in calls]
        latencies = [call.latency_ms for call in calls if call.latency_ms is not None]
        return cls(
            label,
            calls,
            failed=sum(call.error is not None for call in calls),
            prompt=Sum.of(usage.prompt for usage in usages),
            # A call that read nothing has nothing unknown about its cache.
            cached=Sum.of(0 if usage.prompt == 0 else usage.cached for usage in usages),
            evaluated=Sum.of(0 if usage.prompt == 0 else usage.evaluated for usage in usages),
            output=Sum.of(usage.output for usage in usages),
            cost=Sum.of(usage.cost_usd for usage in usages),
            latency=Sum.of(call.latency_ms for call in calls),
            median_latency_ms=median(latencies) if latencies else None,
            median_queued_ms=median(call.queued_ms for call in calls) if calls else None,
        )

    @property
    def cached_share(self) -> float | None:
        cached, prompt = self.cached.exact, self.prompt.exact
        return cached / prompt if cached is not None and prompt else None

    @property
    def estimated_cached(self) -> int:
        """Cached tokens estimated from timings, for calls whose backend reports no count."""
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
        rates = {model: _rates(model) for model in models}
        speeds = {m: _ms_per_token([call for call in calls if call.model == m]) for m in models}
        usd = Sum.of(_usd_saved(call, rates[call.model]) for call in cached)
        ms = Sum.of((speed := speeds[c.model]) and speed * (c.usage.cached or 0) for c in cached)
        return cls(usd.exact, ms.exact)


def _rates(model: ModelRef) -> Rates | None:
    try:
        return providers.open_model(model).rates()
    except ModelError:
        return None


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
