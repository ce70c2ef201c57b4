"""List prices and windows, from genai-prices. The first look-up takes a fifth of a second."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from compaction.context.usage import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

FREE = Rates(0, 0, 0, 0)

_OPENAI_PROMPT_LIMITS = {400_000: 272_000, 1_050_000: 922_000}
"""OpenAI's larger windows include 128,000 tokens of output, which a prompt may not fill."""


class _Tier(NamedTuple):
    above: int
    """It prices the whole of a call whose prompt is longer than this."""
    rates: Rates


def listed_rates(
    provider: str | None, name: str, *, at: datetime | None = None, prompt: int = 0
) -> Rates | None:
    """What a call with a prompt of this size paid at that time, by default now.

    With no `provider`, the model's name tells its maker.
    """
    # Prices change at midnight or, for off-peak hours, on the half hour.
    half_hour = int((at or datetime.now(UTC)).timestamp() // 1800)
    for tier in _tiers(provider, name, half_hour):
        if prompt > tier.above:
            return tier.rates
    return None


def listed_window(provider: str | None, name: str) -> int | None:
    """The longest prompt that a model takes. A fine-tuned one has its base model's."""
    name = name.split(":")[1] if name.startswith("ft:") else name
    if (found := _find(provider, name)) is None:
        return None
    maker, model = found
    window = model.context_window
    return _OPENAI_PROMPT_LIMITS.get(window, window) if window and maker.id == "openai" else window


@lru_cache(maxsize=256)
def _find(provider: str | None, name: str) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        name = name.removeprefix("models/")
        return get_snapshot().find_provider_model(name, None, provider or None, None)
    return None


@lru_cache(maxsize=4096)
def _tiers(provider: str | None, name: str, half_hour: int) -> tuple[_Tier, ...]:
    """Highest first. The library's own arithmetic is too slow for every call of every session."""
    if (found := _find(provider, name)) is None:
        return ()
    from genai_prices.types import TieredPrices

    listed = vars(found[1].get_prices(datetime.fromtimestamp(half_hour * 1800, UTC)))
    if not listed.get("input_mtok"):  # A model may be listed without any price.
        return (_Tier(-1, FREE),) if name.endswith(":free") else ()

    def rate(kind: str, above: int, otherwise: float = 0) -> float:
        price = listed.get(f"{kind}_mtok")
        if isinstance(price, TieredPrices):
            price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
        return otherwise if price is None else float(price) / 1e6

    def tier(above: int) -> _Tier:
        fresh = rate("input", above)
        read, write = rate("cache_read", above, fresh), rate("cache_write", above, fresh)
        long_write = rate("cache_write_1h", above) or None
        return _Tier(above, Rates(fresh, read, write, rate("output", above), long_write))

    tiered = [price for price in listed.values() if isinstance(price, TieredPrices)]
    starts = {-1, *(tier.start for price in tiered for tier in price.tiers)}
    return tuple(map(tier, sorted(starts, reverse=True)))
