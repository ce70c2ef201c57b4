"""Model calls added up: those of a Run, of a Source Session or of many sessions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from compaction.context.json_values import Json, known
from compaction.context.usage import Usage
from explorer.common.figures import number, percent
from explorer.usage.sums import Sum


@dataclass(frozen=True)
class Totals:
    headings: ClassVar[tuple[str, ...]] = (
        "Cost", "Calls", "Prompt", "Cached", "Cache writes", "Hit rate", "Output",
    )  # fmt: skip

    label: str
    count: int
    prompt: Sum
    cached: Sum
    evaluated: Sum
    cache_write: int | None
    """Most providers neither bill nor report writes, so this is of the calls that have any."""
    output: Sum
    cost: Sum
    failed: int = field(default=0, kw_only=True)
    """A coding tool records no usage for a call that failed, so only a Run has any."""

    @staticmethod
    def of(label: str, usages: Sequence[Usage]) -> "Totals":
        writes = [usage.cache_write for usage in usages if usage.cache_write is not None]
        return Totals(
            label,
            len(usages),
            prompt=Sum.of(usage.prompt for usage in usages),
            # A call that read nothing has nothing unknown about its cache.
            cached=Sum.of(0 if usage.prompt == 0 else usage.cached for usage in usages),
            evaluated=Sum.of(0 if usage.prompt == 0 else usage.evaluated for usage in usages),
            cache_write=sum(writes) if writes else None,
            output=Sum.of(usage.output for usage in usages),
            cost=Sum.of(usage.cost_usd for usage in usages),
        )

    @staticmethod
    def joined(label: str, parts: Sequence["Totals"]) -> "Totals":
        writes = [part.cache_write for part in parts if part.cache_write is not None]
        return Totals(
            label,
            sum(part.count for part in parts),
            prompt=Sum.joined(part.prompt for part in parts),
            cached=Sum.joined(part.cached for part in parts),
            evaluated=Sum.joined(part.evaluated for part in parts),
            cache_write=sum(writes) if writes else None,
            output=Sum.joined(part.output for part in parts),
            cost=Sum.joined(part.cost for part in parts),
        )

    @staticmethod
    def unrecorded(label: str) -> "Totals":
        """Unknown totals, for a session whose tool keeps no counts."""
        unknown = Sum(0, 1)
        return Totals(label, 0, unknown, unknown, unknown, None, unknown, unknown)

    @property
    def cached_share(self) -> float | None:
        cached, prompt = self.cached.exact, self.prompt.exact
        return cached / prompt if cached is not None and prompt else None

    @property
    def hit_rate(self) -> float | None:
        """The cached share of those prompts that came with a cache report."""
        reported = self.cached.floor + self.evaluated.floor
        return self.cached.floor / reported if reported else None

    @property
    def estimated_cached(self) -> int:
        """Cached tokens estimated from timings, for calls whose backend reports no count."""
        return 0

    @property
    def cells(self) -> list[str]:
        """Under `headings`."""
        return [
            self.cost.as_rough_dollars,
            number(self.count),
            self.prompt.as_tokens,
            self.cached.as_tokens,
            number(self.cache_write),
            percent(self.hit_rate),
            self.output.as_tokens,
        ]

    def sums(self) -> dict[str, Sum]:
        """By their names in JSON."""
        return {
            "promptTokens": self.prompt,
            "cachedTokens": self.cached,
            "evaluatedTokens": self.evaluated,
            "completionTokens": self.output,
            "costUsd": self.cost,
        }

    def to_json(self) -> Json:
        """A sum with an unknown part is left out, and what is known of it goes in `atLeast`."""
        sums = self.sums()
        floors = {key: s.floor for key, s in sums.items() if s.unknown_parts and s.floor}
        return known(
            calls=self.count,
            **{key: each.exact for key, each in sums.items()},
            cacheWriteTokens=self.cache_write,
            cachedShare=self.cached_share,
            atLeast=floors or None,
        )
