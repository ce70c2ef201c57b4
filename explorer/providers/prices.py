"""List prices, from genai-prices. It is slow to import, so call these off the event loop first."""

from functools import lru_cache
from typing import Any

from compaction.context.usage import Rates, Usage

FREE = Rates(0, 0, 0, 0)
_SAMPLE = 1000
"""Few enough tokens to stay in the lowest price tier."""


def list_cost(price_id: str, name: str, usage: Usage) -> float | None:
    if not price_id or usage.prompt is None or usage.output is None:
        return None
    import genai_prices

    counts: dict[str, Any] = {
        "input_tokens": usage.prompt,
        "cache_read_tokens": usage.cached or 0,
        "cache_write_tokens": usage.cache_write or 0,
        "output_tokens": usage.output,
    }
    try:
        price = genai_prices.calc_price(
            genai_prices.Usage(**counts), name.removeprefix("models/"), provider_id=price_id
        )
    except (LookupError, ValueError):
        return None
    # A model that is listed without any price comes out as zero.
    return float(price.total_price) or (0.0 if name.endswith(":free") else None)


@lru_cache(maxsize=256)
def list_rates(price_id: str, name: str) -> Rates | None:
    samples = (
        Usage(prompt=_SAMPLE, output=0),
        Usage(prompt=_SAMPLE, cached=_SAMPLE, output=0),
        Usage(prompt=_SAMPLE, cache_write=_SAMPLE, output=0),
        Usage(prompt=0, output=_SAMPLE),
    )
    costs = [list_cost(price_id, name, sample) for sample in samples]
    return None if costs[0] is None else Rates(*((cost or 0) / _SAMPLE for cost in costs))
