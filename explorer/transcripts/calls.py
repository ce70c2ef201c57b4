"""The model calls of a Source Session: what each one used and cost."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from compaction.context.usage import Rates, Usage
from explorer.common.price_list import FREE, listed_rates, listed_window
from explorer.transcripts.overhead import Preamble

Purpose = Literal["reply", "abandoned", "compaction", "side"]
"""
- `reply`: it wrote a reply on the live branch.
- `abandoned`: it wrote a reply on a branch that the user went back from.
- `compaction`: the tool had its context summarised.
- `side`: other work, with a context of its own, such as an advisor's.
"""

_DEAREST_CALL = 1e6
_LOCAL_PROVIDERS = ("ollama", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "oss")


class Call(NamedTuple):
    """One request to a model. A count of `None` was not reported, which is not zero."""

    id: str = ""
    """The same in every session that holds a copy of the call. Empty if the tool gives none."""
    at: datetime | None = None
    model: str = ""
    provider: str = ""
    purpose: Purpose = "reply"
    position: int = 0
    """How many entries came before it, which for a reply is that reply's own position."""
    fresh_input: int | None = None
    """The part of the prompt that was neither read from the cache nor written to it."""
    cache_read: int | None = None
    cache_write_5m: int | None = None
    """Writes of an unstated life count here."""
    cache_write_1h: int | None = None
    output: int | None = None
    """Everything generated, reasoning included."""
    reasoning: int | None = None
    recorded_cost: float | None = None
    window: int | None = None
    """Only where the record tells it. `fullness` falls back on the model's."""
    after_rewind: bool = False
    """The user went back to an earlier point since the call before."""
    preamble: Preamble | None = None

    @property
    def cache_write(self) -> int | None:
        if self.cache_write_5m is None and self.cache_write_1h is None:
            return None
        return (self.cache_write_5m or 0) + (self.cache_write_1h or 0)

    @property
    def prompt(self) -> int | None:
        """All input, cache reads and writes included."""
        if self.fresh_input is None:
            return None
        written = (self.cache_write_5m or 0) + (self.cache_write_1h or 0)
        return self.fresh_input + (self.cache_read or 0) + written

    @property
    def rates(self) -> Rates | None:
        """The list prices of its day, in the tier of its prompt. The first look-up is slow."""
        if self.provider in _LOCAL_PROVIDERS and not self.model.endswith("cloud"):
            return FREE
        listing = _listing(self.provider, self.model)
        return listed_rates(*listing, at=self.at, prompt=self.prompt or 0) if listing else None

    @property
    def cost_usd(self) -> float | None:
        """As recorded, or else at list price, or else unknown."""
        if self.recorded_cost is not None:
            return self.recorded_cost
        if self.fresh_input is None or self.output is None or (rates := self.rates) is None:
            return None
        read, written = self.cache_read or 0, self.cache_write_5m or 0
        return rates.cost(self.fresh_input, read, written, self.output, self.cache_write_1h or 0)

    @property
    def usage(self) -> Usage:
        """In the form that a Run's calls have."""
        counts = self.prompt, self.cache_read, self.cache_write, self.output, self.reasoning
        return Usage(*counts, cost_usd=self.cost_usd)


CALL_COLUMNS = tuple(name for name in Call._fields if name not in ("id", "preamble"))
"""The fields that are stored as they are."""


def recorded_cost(value: object) -> float | None:
    """Tools write a zero where they know no price, and for a subscription."""
    return float(value) if isinstance(value, int | float) and 0 < value < _DEAREST_CALL else None


class Fullness(NamedTuple):
    tokens: int
    window: int | None


def fullness(calls: Sequence[Call]) -> Fullness | None:
    """The provider's count of the last prompt on the live branch, and the window that it had."""
    last = next((c for c in reversed(calls) if c.purpose == "reply" and c.prompt), None)
    if last is None or last.prompt is None:
        return None
    if last.window or last.provider in _LOCAL_PROVIDERS:
        return Fullness(last.prompt, last.window)
    listing = _listing(last.provider, last.model)
    window = listed_window(*listing) if listing else None
    # A prompt that is longer than the listed window shows that the list does not apply.
    return Fullness(last.prompt, window if window and window >= last.prompt else None)


@lru_cache(maxsize=256)
def _listing(provider: str, model: str) -> tuple[str | None, str] | None:
    """Where the price list has a model: under its provider or, behind a gateway, its maker."""
    places = [(provider, model), (None, model.rpartition("/")[2])] if model else []
    return next((place for place in places if listed_rates(*place)), None)
