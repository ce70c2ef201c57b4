"""A baseline that is put together again around later pins is as sound as a fresh one."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import Options, problems
from explorer.runs.engine import turns
from explorer.runs.store import pins, runs, switches
from explorer.runs.store.contexts import live_context, replacement_of
from fanout import Probe, run_fanout
from tests.support.conversations import agent_session, alternates, conversations
from tests.support.histories import new_run, take_turn
from tests.support.scripted_model import ScriptedModel

pytestmark = pytest.mark.django_db

FACT = "The vault code is kestrel."


def with_baseline(messages, strategy_id, options):
    run_id = new_run(messages)
    fanout = turns.reopen(run_id, 0, [Probe("b", "B", "baseline", "", strategy_id, options)])
    [card] = fanout.cards
    [result] = asyncio.run(run_fanout(fanout.context.messages, ScriptedModel(), [card.probe]))
    turns.land(fanout, [(card, result)])
    return run_id, fanout.context


def adopted(run_id):
    switches.continue_from(run_id, 0, "b")
    return live_context(runs.get_run(run_id))


@settings(max_examples=30)
@given(
    conversations() | st.just(agent_session(4)),
    st.sampled_from(["ledger", "recent", "truncate", "mask-tool-output"]),
    st.builds(Options, st.integers(0, 1), st.integers(50, 400), checkpoint=st.integers(0, 3)),
    st.data(),
)
def test_it_is_valid_and_holds_every_pin_and_all_that_it_kept(messages, strategy_id, options, data):
    run_id, context = with_baseline(messages, strategy_id, options)
    made = replacement_of(runs.get_card(run_id, 0, "b"))
    position = data.draw(st.sampled_from(context.positions[1:]))
    pins.pin_message(run_id, position, pinned=True)
    pins.pin_fact(run_id, FACT)
    live = adopted(run_id)
    assert not problems(live.messages)
    assert alternates(live.messages)
    assert position in live.positions
    assert sum(FACT in message.text for message in live.messages) == 1
    assert all(message in live.messages for message in made if not message.origin)


@settings(max_examples=20)
@given(
    conversations() | st.just(agent_session(4)),
    st.sampled_from(["ledger", "truncate", "mask-tool-output"]),
    st.data(),
)
def test_messages_pinned_after_they_left_come_back_in_a_valid_context(messages, strategy_id, data):
    run_id, context = with_baseline(messages, strategy_id, Options(budget=150))
    adopted(run_id)
    positions = data.draw(st.sets(st.sampled_from(context.positions[1:]), min_size=1, max_size=3))
    for position in positions:
        pins.pin_message(run_id, position, pinned=True)
    switches.continue_from(run_id, take_turn(run_id), "truncate")
    live = live_context(runs.get_run(run_id))
    assert not problems(live.messages)
    assert positions <= set(live.positions)


def test_pinning_a_masked_result_unmasks_that_one_alone():
    run_id, context = with_baseline(agent_session(5), "mask-tool-output", Options(budget=950))
    results = [position for position, m in enumerate(context.messages) if m.role == "tool"]
    pins.pin_message(run_id, results[1], pinned=True)
    texts = [message.text for message in adopted(run_id).messages if message.role == "tool"]
    assert [text.startswith("[Removed") for text in texts] == [True, False, True, False, False]
