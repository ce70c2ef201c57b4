"""What a model call used and cost. `None` means not reported, which is not zero."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from compaction.context.json_values import Json, known

_JSON_KEYS = {
    "prompt": "promptTokens",
    "cached": "cachedTokens",
    "cache_write": "cacheWriteTokens",
    "output": "completionTokens",
    "reasoning": "reasoningTokens",
    "cost_usd": "costUsd",
    "prompt_ms": "promptMs",
}


@dataclass(frozen=True, slots=True)
class Usage:
    prompt: int | None = None
    """The whole prompt, cache reads and writes included."""
    cached: int | None = None
    cache_write: int | None = None
    output: int | None = None
    """Everything generated, reasoning included."""
    reasoning: int | None = None
    cost_usd: float | None = None
    prompt_ms: float | None = None
    """The time that the backend says it spent reading the prompt."""

    @property
    def evaluated(self) -> int | None:
        """Prompt tokens that the cache did not supply."""
        return None if self.prompt is None or self.cached is None else self.prompt - self.cached

    @classmethod
    def total(cls, usages: Iterable["Usage"]) -> Self:
        """The sum. One unknown part makes a figure unknown; no calls at all cost nothing."""
        parts = list(usages)
        if not parts:
            return cls(prompt=0, output=0, cost_usd=0.0)
        columns: dict[str, Any] = {name: [getattr(p, name) for p in parts] for name in _JSON_KEYS}
        sums: dict[str, Any] = {n: None if None in c else sum(c) for n, c in columns.items()}
        return cls(**sums)

    def to_json(self) -> Json:
        return known(**{key: getattr(self, name) for name, key in _JSON_KEYS.items()})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{name: data.get(key) for name, key in _JSON_KEYS.items()})


@dataclass(frozen=True, slots=True)
class Rates:
    """US dollars a token. A local model's are all zero."""

    input: float
    cache_read: float
    cache_write: float
    output: float
    cache_write_1h: float | None = None
    """Where a write that lasts an hour costs more than `cache_write`."""

    def cost(self, fresh: int, read: int, written: int, output: int, written_1h: int = 0) -> float:
        return (
            fresh * self.input
            + read * self.cache_read
            + written * self.cache_write
            + written_1h * (self.cache_write_1h or self.cache_write)
            + output * self.output
        )


def unreported(rates: Rates | None) -> Usage:
    """The usage of a call that was cut short: unknown, except that a free model stays free."""
    free = rates is not None and not rates.input and not rates.output
    return Usage(cost_usd=0.0 if free else None)
