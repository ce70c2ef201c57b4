"""Figures as text, for pages and the terminal. An unknown figure is never shown as zero."""

from collections.abc import Sequence

from compaction.context.meter import cost_floor
from compaction.context.usage import Usage

UNKNOWN = "unknown"


def number(value: float | None) -> str:
    return f"{value:,.0f}" if isinstance(value, int | float) else UNKNOWN


def duration(milliseconds: float | None) -> str:
    if not isinstance(milliseconds, int | float):
        return UNKNOWN
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s"


def dollars(cost: float | None) -> str:
    if not isinstance(cost, int | float):
        return "cost unknown"
    if cost == 0:
        return "free"
    if cost < 0.00001:
        return "< $0.00001"
    return f"${cost:,.2f}" if cost >= 1 else f"${cost:.4f}" if cost >= 0.001 else f"${cost:.5f}"


def total_cost(usages: Sequence[Usage]) -> str:
    """What several calls cost. One that was cut short does not hide what the others cost."""
    floor = cost_floor(usages)
    return f"at least {dollars(floor)}" if floor else dollars(Usage.total(usages).cost_usd)


def rough_dollars(cost: float | None) -> str:
    """To the cent, for a sentence or an estimate."""
    if not isinstance(cost, int | float):
        return UNKNOWN
    return "< $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def amount(value: float) -> str:
    """A count for a sentence: 4,123,456 as 4.1 million."""
    for limit, word in ((1e9, "billion"), (1e6, "million")):
        if value >= limit:
            return f"{value / limit:.1f} {word}"
    return number(value)


def percent(share: float | None) -> str:
    """A share in whole percent. Only exactly all is 100%, and only exactly none is 0%."""
    if not isinstance(share, int | float):
        return UNKNOWN
    rounded = round(share * 100)
    return f"{min(max(rounded, 1), 99) if 0 < share < 1 else rounded}%"
