"""What holds whichever strategy runs."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import Options, Sizer, compact, problems, strategies, user
from tests.support.conversations import alternates, chat, conversations, jumbles, texts
from tests.support.scripted_model import ScriptedModel

IDS = [strategy.id for strategy in strategies()]

options = st.builds(
    Options,
    keep_turns=st.integers(0, 2),
    budget=st.none() | st.integers(1, 600),
    checkpoint=st.just(0) | st.integers(0, 12),
    pinned_facts=st.lists(texts, max_size=2),
)
sizers = st.builds(Sizer, st.floats(0.6, 1.8), st.integers(0, 40))


def run(messages, strategy, **arguments):
    model = ScriptedModel('{"summary": "We talked."}')
    return asyncio.run(compact(messages, strategy, model=model, **arguments))


def holds(messages, message):
    return any(message is candidate for candidate in messages)


@given(conversations(), options, sizers)
def test_every_result_keeps_the_promises(messages, options, sizer):
    original = list(messages)
    turns = [index for index, message in enumerate(messages) if message.role == "user"]
    staying = [
        *messages[: options.checkpoint],
        *(message for message in messages if message.pinned or message.role == "system"),
        *(messages[turns[-options.keep_turns :][0] :] if options.keep_turns else ()),
    ]
    for strategy in IDS:
        result = run(messages, strategy, options=options, sizer=sizer)

        assert messages == original
        assert problems([*result.messages, user("Next?")]) == []
        assert alternates(result.messages)
        assert all(holds(result.messages, message) for message in staying)
        assert (
            list(result.messages[: len(messages[: options.checkpoint])])
            == messages[: options.checkpoint]
        )
        assert all(any(fact in m.text for m in result.messages) for fact in options.pinned_facts)
        assert all(holds(messages, m) or m.origin == strategy for m in result.messages)
        assert [f == "kept" for f in result.fates] == [holds(result.messages, m) for m in messages]
        assert result.tokens_after == sizer.total(result.messages)
        over = options.budget is not None and result.tokens_after > options.budget
        assert over == any(note.startswith("Over the budget") for note in result.notes)


@given(conversations(), st.integers(1, 500), sizers)
def test_strategies_that_fill_a_budget_never_pass_it(messages, extra, sizer):
    budget = run(messages, "truncate", sizer=sizer).tokens_after + 30 + extra
    for strategy in ("recent", "ledger", "summary-and-ledger"):
        result = run(messages, strategy, options=Options(budget=budget), sizer=sizer)
        assert result.tokens_after <= budget


@settings(max_examples=40)
@given(conversations(), st.lists(st.sampled_from(IDS), min_size=2, max_size=6), texts)
def test_compacting_again_and_again_stays_sound(messages, sequence, fact):
    pinned = [message for message in messages if message.pinned]
    options = Options(budget=200, pinned_facts=(fact,))
    for number, strategy in enumerate(sequence):
        messages = run(messages, strategy, options=options).messages
        assert problems(messages) == []
        assert alternates(messages)
        assert all(holds(messages, message) for message in pinned)
        assert any(fact in message.text for message in messages)
        messages, options = [*messages, *chat(2, start=number + 1)], Options(budget=200)


@given(jumbles, options)
def test_a_damaged_conversation_comes_out_valid(messages, options):
    for strategy in IDS:
        result = run(messages, strategy, options=options)
        assert problems([*result.messages, user("Next?")]) == []
        assert len(result.fates) == len(messages)


@pytest.mark.parametrize("strategy", IDS)
def test_nothing_to_compact_calls_no_model(strategy):
    messages, model = chat(2), ScriptedModel()
    result = asyncio.run(compact(messages, strategy, model=model, options=Options(keep_turns=5)))
    assert list(result.messages) == messages
    assert model.requests == []
    assert result.notes == ("Nothing to compact: every message is one that must stay.",)


@pytest.mark.parametrize("strategy", IDS)
def test_a_question_that_awaits_its_answer_stays_last(strategy):
    messages = [*chat(8), user("And now?")]
    assert run(messages, strategy, options=Options(keep_turns=1)).messages[-1] is messages[-1]


@pytest.mark.parametrize("strategy", IDS)
def test_a_fact_pinned_every_time_is_written_once(strategy):
    messages = chat(6)
    for _ in range(3):
        messages = run(messages, strategy, options=Options(pinned_facts=("No meat",))).messages
    assert "".join(message.text for message in messages).count("No meat") == 1
