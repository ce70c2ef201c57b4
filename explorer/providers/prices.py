"""What our own calls cost at list price. The first look-up is slow: make it off the event loop."""

from compaction.context.usage import Rates, Usage
from explorer.common.price_list import FREE, listed_rates

__all__ = ["FREE", "list_cost", "list_rates"]


def list_cost(price_id: str, name: str, usage: Usage) -> float | None:
    if not price_id or usage.prompt is None or usage.output is None:
        return None
    read, written = usage.cached or 0, usage.cache_write or 0
    fresh = usage.prompt - read - written
    rates = listed_rates(price_id, name, prompt=usage.prompt)
    return rates.cost(fresh, read, written, usage.output) if rates and fresh >= 0 else None


def list_rates(price_id: str, name: str) -> Rates | None:
    """A model's list prices in its lowest tier."""
    return listed_rates(price_id, name) if price_id else None
