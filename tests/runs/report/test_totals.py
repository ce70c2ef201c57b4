from compaction import ModelRef, Usage
from explorer.runs.report.calls import Call
from explorer.runs.report.totals import TimedTotals
from explorer.usage.sums import Sum


def test_a_sum_with_an_unknown_part_is_a_lower_bound_unless_that_says_nothing():
    shown = [Sum.of(parts).as_tokens for parts in ([3, 4], [3, None], [0, None])]
    assert shown == ["7", "≥ 3", "unknown"]


def test_a_reported_miss_is_a_share_of_zero_and_no_report_is_unknown():
    def share(cached):
        usage = Usage(prompt=100, cached=cached)
        call = Call(0, "annotation", "a", "A", ModelRef("vllm", "m"), usage, 1)
        return TimedTotals.of_calls("all", [call]).cached_share

    assert [share(cached) for cached in (25, 0, None)] == [0.25, 0, None]
