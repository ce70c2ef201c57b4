import asyncio

from hypothesis import given
from hypothesis import strategies as st

from explorer.common.events import EventLog
from explorer.runs import spans


async def test_a_slow_reader_misses_nothing_of_a_burst():
    log = EventLog()
    waiting = asyncio.create_task(log.read(0))
    await asyncio.sleep(0)
    for number in range(1000):
        log.publish("delta", 0, delta=number)
    assert [event.data["delta"] for event in await waiting] == list(range(1000))


async def test_old_turns_are_let_go_and_a_reader_that_far_behind_is_told():
    log = EventLog()
    for turn in range(3):
        log.publish("answer-start", turn)
        log.publish("changed")
    assert [(event.type, event.turn) for event in log.latest_answer()] == [("answer-start", 2)]
    assert [event.turn for event in await log.read(2)] == [1, None, 2, None]
    assert (await log.read(0))[0].type == "lost"


@given(st.lists(st.integers(0, 30)), st.integers(0, 30))
def test_spans_hold_any_sequence(numbers, wanted):
    packed = spans.pack(numbers)
    assert spans.unpack(packed) == numbers
    assert spans.contains(packed, wanted) == (wanted in numbers)
