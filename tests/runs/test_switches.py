"""Continue-from, restore, undo and fork, against the real server."""

import pytest

from tests.support.runs import ApiRun


@pytest.fixture
def run(app):
    run = ApiRun(app)
    for question in ("Alpha", "Beta"):
        run.ask(question)
    return run


def questions(run):
    said = [message["content"] for message in run.context()]
    return [text for text in said if text in ("Alpha", "Beta", "Gamma", "Delta")]


def baseline(run, index, position=-1):
    return run.get(full=1)["turns"][index]["fanout"][position]["replacement"]


def test_the_next_ask_follows_the_baseline_and_leaves_it_unchanged(run, model):
    replacement = baseline(run, 0)
    after = run.post("continue-from", turnIndex=0, probeId="truncate").json()
    assert run.context() == replacement
    assert after["messageCount"] == len(replacement)
    assert [turn.get("leftBehind") for turn in after["turns"]] == [None, True]
    model.requests.clear()
    run.ask("Gamma")
    assert model.requests[0]["messages"] == [*replacement, {"role": "user", "content": "Gamma"}]
    assert baseline(run, 0) == replacement


def test_only_one_baseline_is_the_chosen_one(run):
    run.post("continue-from", turnIndex=0, probeId="truncate")
    turns = run.post("continue-from", turnIndex=1, probeId="through-line-and-facts").json()["turns"]
    assert [turn.get("continuedFrom") for turn in turns] == [None, "through-line-and-facts"]
    assert not any(turn.get("leftBehind") for turn in turns)


def test_restore_brings_every_answered_turn_back(run):
    run.post("continue-from", turnIndex=0, probeId="truncate")
    run.ask("Gamma")
    assert questions(run) == ["Gamma"]
    turns = run.post("restore").json()["turns"]
    assert questions(run) == ["Alpha", "Beta", "Gamma"]
    assert not any("continuedFrom" in turn or "leftBehind" in turn for turn in turns)


def test_undo_goes_back_one_switch_at_a_time_and_keeps_later_turns(run):
    for index, question in ((1, "Gamma"), (2, "Delta")):
        run.post("continue-from", turnIndex=index, probeId="truncate")
        run.ask(question)
    run.post("undo")
    assert questions(run) == ["Gamma", "Delta"]
    run.post("undo")
    assert questions(run) == ["Alpha", "Beta", "Gamma", "Delta"]


def test_a_fork_opens_on_the_context_in_which_a_turn_was_asked(app, run):
    fork = run.post("fork", turnIndex=1).json()
    assert fork["origin"]["url"].startswith(f"/runs/{run.id}")
    assert [turn["userText"] for turn in fork["turns"]] == [""]
    assert app.client.get(f"/api/runs/{fork['id']}/context").json()["messages"] == run.context()[:3]
