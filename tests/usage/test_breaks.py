from datetime import UTC, datetime, timedelta

import pytest

from compaction.context.messages import ToolCall, assistant, tool_result, user
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import Preamble
from explorer.transcripts.transcript import Entry
from explorer.usage.breaks import find_breaks
from explorer.usage.measurement import measure
from tests.support.usage import MODEL, READ, WRITE

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


def call(number, prompt, cached, minutes=0, **fields):
    at = NOON + timedelta(minutes=minutes)
    usual = {"model": MODEL, "cache_write_5m": prompt - cached, "fresh_input": 0, "output": 5}
    return Call(position=2 * number + 1, at=at, cache_read=cached, **usual | fields)


def breaks(*calls, between="prompt"):
    entries = [Entry(user("Go"), between), Entry(assistant("Done."))] * len(calls)
    return find_breaks(calls, measure(entries, calls))


@pytest.mark.parametrize(
    ("before", "cached", "is_break"),
    [(10_000, 8000, False), (10_000, 7999, True), (50_000, 45_000, False), (50_000, 44_999, True)],
)
def test_a_break_falls_short_by_over_two_thousand_tokens_and_a_tenth(before, cached, is_break):
    assert bool(breaks(call(0, before, 0), call(1, before + 10, cached))) is is_break


def test_the_extra_cost_is_of_the_old_tokens_at_the_write_price_less_the_read_price():
    first, second = call(0, 50_000, 0), call(1, 60_000, 10_000)
    [listed] = breaks(first, second)
    [halved] = breaks(first, second._replace(recorded_cost=second.cost_usd / 2))
    [unpriced] = breaks(*(each._replace(model="homemade") for each in (first, second)))

    assert listed.tokens == 40_000
    assert listed.extra_usd == pytest.approx(40_000 * (WRITE - READ))
    assert halved.extra_usd == pytest.approx(listed.extra_usd / 2)
    assert unpriced.extra_usd is None


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({}, {"minutes": 6}, "idle"),
        ({}, {"minutes": 4}, "unexplained"),
        ({"cache_write_5m": 0, "cache_write_1h": 50_000}, {"minutes": 59}, "unexplained"),
        ({"cache_write_5m": 0, "cache_write_1h": 50_000}, {"minutes": 61}, "idle"),
        ({}, {"model": "claude-opus-4-5"}, "model"),
        ({}, {"after_rewind": True}, "rewind"),
        ({"preamble": Preamble((), 1, 1)}, {"preamble": Preamble((), 1, 2)}, "tools"),
        ({"preamble": Preamble((), 1, 1)}, {"preamble": Preamble((), 2, 1)}, "system"),
        ({"preamble": Preamble((), 1, 1)}, {"preamble": Preamble((), None, None)}, "unexplained"),
        ({"reasoning": 900}, {}, "reasoning"),
    ],
)
def test_the_cause_is_what_the_record_supports(first, second, cause):
    [found] = breaks(call(0, 50_000, 0, **first), call(1, 50_010, 3000, **second))
    assert (found.cause, found.at_prompt) == (cause, True)


def test_loading_a_deferred_tool_changes_the_tools():
    search = ToolCall("a", "ToolSearch")
    said = [user("Go"), assistant("", search), tool_result(search, "Loaded."), assistant("Done.")]
    calls = [call(0, 50_000, 0), call(1, 52_000, 0)]
    assert [b.cause for b in find_breaks(calls, measure(list(map(Entry, said)), calls))] == [
        "tools"
    ]


def test_after_a_compaction_only_the_shorter_prompt_is_read_again():
    [found] = breaks(call(0, 150_000, 0), call(1, 20_000, 12_000), between="compaction")
    assert (found.cause, found.tokens) == ("compaction", 8000)


def test_a_pause_that_this_cache_has_outlived_before_explains_nothing():
    unbilled = {"cache_write_5m": None, "fresh_input": 9000}
    survived = [call(0, 0, 0, **unbilled), call(1, 0, 9000, 20, **unbilled)]

    assert breaks(*survived, call(2, 0, 0, 35, **unbilled))[0].cause == "unexplained"
    assert breaks(*survived, call(2, 0, 0, 45, **unbilled))[0].cause == "idle"


def test_a_side_call_breaks_nothing():
    assert not breaks(call(0, 50_000, 0), call(1, 900, 0, purpose="side"), call(1, 50_010, 50_000))
