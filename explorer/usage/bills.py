"""What a call's cost paid for."""

from typing import NamedTuple

from explorer.transcripts.calls import Call


class Bill(NamedTuple):
    """In dollars. A recorded cost is split in the proportions of the list prices."""

    cached: float
    uncached: float
    """Fresh input and cache writes."""
    output: float
    read_rate: float
    """Of one cached token."""


def bill_of(call: Call) -> Bill | None:
    is_counted = call.fresh_input is not None and (call.output is not None or call.recorded_cost)
    if not is_counted or (rates := call.rates) is None:
        return None
    cached, output = (call.cache_read or 0) * rates.cache_read, (call.output or 0) * rates.output
    written, for_an_hour = call.cache_write_5m or 0, call.cache_write_1h or 0
    uncached = rates.cost(call.fresh_input or 0, 0, written, 0, for_an_hour)
    listed = cached + uncached + output
    ratio = call.recorded_cost / listed if call.recorded_cost and listed else 1
    return Bill(ratio * cached, ratio * uncached, ratio * output, ratio * rates.cache_read)
