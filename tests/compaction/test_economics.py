from hypothesis import given
from hypothesis import strategies as st

from compaction import Options, Rates, Sizer, compact, payback, shared_tokens
from tests.support.conversations import chat

PRICED = Rates(input=3, cache_read=0.25, cache_write=3.75, output=15)


@given(st.integers(1, 9999), st.integers(0, 9999), st.integers(0, 999))
def test_it_is_the_first_turn_at_which_adopting_has_cost_no_more(saved, new, shared):
    after = shared + new
    turns = payback(after + saved, after, shared, PRICED).turns

    def ahead(turns):
        first = shared * PRICED.cache_read + new * PRICED.cache_write
        adopting = first + (turns - 1) * after * PRICED.cache_read
        return adopting <= turns * (after + saved) * PRICED.cache_read

    assert ahead(turns)
    assert turns == 1 or not ahead(turns - 1)


def test_no_turns_are_claimed_where_none_can_be_counted():
    answers = [
        payback(100, 100, 0, PRICED),
        payback(1000, 100, 0, None),
        payback(1000, 700, 0, Rates(0, 0, 0, 0)),
    ]
    assert [(answer.turns, answer.label) for answer in answers] == [
        (None, "never pays back"),
        (None, "payback unknown"),
        (None, "pays back in 3 cache misses"),
    ]


async def test_the_cache_holds_up_to_the_first_changed_message():
    messages, sizer = chat(5), Sizer(1.5, 20)
    result = await compact(messages, "truncate", options=Options(checkpoint=3, keep_turns=1))
    assert shared_tokens(messages, result.messages, sizer) == sizer.total(messages[:3])
