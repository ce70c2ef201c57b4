"""A run's directory, read as a Source Session."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import repair
from explorer.common.errors import Refusal
from explorer.explorations import context_at, find_beats, read_file
from explorer.runs.files import directory
from explorer.runs.store import runs, switches
from explorer.runs.store.contexts import live_context
from tests.support.histories import new_run, take_turn

pytestmark = pytest.mark.django_db

STEPS = {
    "ask": lambda run_id, turns: take_turn(run_id, f"Question {turns}", tools=turns % 2),
    "continue": lambda run_id, turns: switches.continue_from(run_id, turns - 1, "truncate"),
    "go back": lambda run_id, turns: switches.continue_from(run_id, 0, "through-line-and-facts"),
    "restore": lambda run_id, turns: switches.restore(run_id),
    "undo": lambda run_id, turns: switches.undo(run_id),
}


@settings(max_examples=30)
@given(st.lists(st.sampled_from(sorted(STEPS)), max_size=7))
def test_it_holds_the_context_that_the_run_does(steps):
    run_id = new_run()
    for step in ["ask", *steps]:
        with suppress(Refusal):
            STEPS[step](run_id, runs.get_run(run_id).turn_count)
    directory.rewrite(run_id)
    entries = read_file(directory.folder_of(run_id) / "transcript.jsonl").entries

    def said(messages):
        return [(message.role, message.text, len(message.tool_calls)) for message in messages]

    assert said(context_at(entries)) == said(repair(live_context(runs.get_run(run_id)).messages))
    beats = find_beats(entries)
    assert len(beats) == steps.count("ask") + 1
    assert sum(b.compactions for b in beats) == steps.count("continue") + steps.count("go back")
