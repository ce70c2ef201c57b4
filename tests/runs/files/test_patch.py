"""A change costs what it changes, and leaves the files and the API's text as a rebuild would."""

from contextlib import suppress

import orjson
import pytest
from django.db.models.signals import post_init
from hypothesis import example, given, settings
from hypothesis import strategies as st

from explorer.common.errors import Refusal
from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.models import Card
from explorer.runs.store import pins, runs, switches
from explorer.runs.store.run_text import run_text
from explorer.runs.store.shapes import run_json
from tests.support.histories import fail_turn, files_of, new_run, probe_again, take_turn

pytestmark = pytest.mark.django_db

SUMMARY = "through-line-and-facts"


def change(run_id, function, *arguments):
    function(run_id, *arguments)
    directory.update(run_id)


def rename_mid_answer(run_id):
    turn, _ = turns.begin(run_id, "Slow")
    change(run_id, runs.rename, "Meanwhile")
    run_text(run_id)
    turns.settle(turn.run.turns.all())
    directory.update(run_id, turn.index)


def delete_a_card(run_id, index):
    runs.get_turn(run_id, index).cards.filter(probe_id="title").delete()
    directory.update(run_id, index)


def switch_twice(run_id):
    switches.continue_from(run_id, 0, SUMMARY)
    change(run_id, switches.continue_from, 1, "truncate")


indexes = st.integers(0, 3)
baselines = st.sampled_from([SUMMARY, "truncate"])
steps = st.one_of(
    st.tuples(st.sampled_from([take_turn, fail_turn, rename_mid_answer, switch_twice])),
    st.tuples(st.sampled_from([probe_again, delete_a_card]), indexes),
    st.tuples(st.just(change), st.just(switches.continue_from), indexes, baselines),
    st.tuples(st.just(change), st.sampled_from([switches.restore, switches.undo])),
    st.tuples(st.just(change), st.sampled_from([runs.rename, pins.pin_fact]), st.just("é\u2028x")),
)


@settings(max_examples=3)
@given(st.lists(steps, min_size=4, max_size=8))
@example([(switch_twice,), (take_turn,), (delete_a_card, 0), (change, switches.undo)])
@example([(change, switches.continue_from, 0, SUMMARY), (rename_mid_answer,), (switch_twice,)])
def test_after_every_change_all_is_as_a_rebuild_would_make_it(history):
    run_id = new_run()
    take_turn(run_id, tools=True)
    take_turn(run_id)
    for function, *arguments in history:
        with suppress(Refusal):
            function(run_id, *arguments)
        assert files_of(run_id) == directory.render(run_id)
        assert run_text(run_id) == orjson.dumps(run_json(runs.get_run(run_id)))


@pytest.mark.parametrize(
    "act",
    [
        lambda run_id, last: change(run_id, runs.rename, "Renamed"),
        lambda run_id, last: change(run_id, pins.pin_fact, "Port 80"),
        lambda run_id, last: change(run_id, switches.continue_from, last, SUMMARY),
        lambda run_id, last: take_turn(run_id),
    ],
    ids=["rename", "pin", "continue", "ask"],
)
def test_a_longer_run_has_no_more_of_its_cards_read(act):
    def cards_read(length):
        run_id, read = new_run(), []
        for _ in range(length):
            take_turn(run_id)
        run_text(run_id)

        def count(**_):
            read.append(1)

        post_init.connect(count, Card)
        act(run_id, length - 1)
        run_text(run_id)
        post_init.disconnect(count, Card)
        return len(read)

    assert cards_read(2) == cards_read(4) > 0
