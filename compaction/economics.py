"""When a baseline pays for itself, given that adopting it breaks the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from compaction.context.messages import Message
from compaction.context.sizes import Sizer
from compaction.context.text import count
from compaction.context.usage import Rates


@dataclass(frozen=True, slots=True)
class Payback:
    """An estimate. It leaves out the cost of making the baseline, which is spent either way."""

    turns: int | None
    """The first turn by which it has cost no more than carrying on; `None` if never or unknown."""
    reread: int
    """Tokens that the next turn reads afresh."""
    saved: int
    """Tokens that every later prompt is shorter by."""
    label: str
    """A few words for a card."""
    detail: str


def shared_tokens(before: Sequence[Message], after: Sequence[Message], sizer: Sizer) -> int:
    """The size of the prefix that adopting `after` leaves in the cache."""
    same = 0
    for old, new in zip(before, after, strict=False):
        if old != new:
            break
        same += 1
    return sizer.total(after[:same])


def payback(
    tokens_before: int, tokens_after: int, tokens_shared: int, rates: Rates | None
) -> Payback:
    """Against carrying on with the whole of the old context in a warm cache."""
    reread, saved = max(tokens_after - tokens_shared, 0), tokens_before - tokens_after
    if saved <= 0:
        return Payback(None, reread, saved, "never pays back", "It is no smaller.")
    trade = (
        f"Adopting it makes the next turn read {count(reread, 'token')} afresh,"
        f" and every prompt {count(saved, 'token')} shorter."
    )
    if rates is None:
        return Payback(None, reread, saved, "payback unknown", f"{trade} The price is unknown.")
    if not rates.cache_read:
        # Cached tokens cost neither money nor evaluation, so there is no saving to count by turn.
        misses = max(ceil(reread / saved), 1)
        label = f"pays back in {misses:,} cache miss{'' if misses == 1 else 'es'}"
        detail = f"{trade} Cached tokens are free here, so that saves work when the cache is cold."
        return Payback(None, reread, saved, label, detail)
    premium = max(rates.cache_write, rates.input) - rates.cache_read
    turns = max(ceil(round(reread * premium / (saved * rates.cache_read), 9)), 1)
    detail = f"{trade} Estimated at list prices, with a warm cache."
    return Payback(turns, reread, saved, f"pays back in {count(turns, 'turn')}", detail)
