"""A Stop leaves the cost of the call that it cut unknown, and counts those that had finished."""

import pytest

from tests.support.comparisons import PageRun, reader, words
from tests.support.fake_provider import Answer
from tests.support.runs import wait_until

PRICE = {"cost": 0.25}
TITLE = {"id": "title", "label": "Title", "kind": "annotation", "question": "Name it."}


def tool_call():
    return Answer(tool_calls=[("calculator", {"expression": "6*7"})], usage=PRICE)


def stop_at_call(run, model, number, path="/stop"):
    wait_until(lambda: len(model.requests) == number and model.active)
    run.press(path)
    return words(run.read())


def test_an_answer_counts_its_finished_tool_steps(app, model):
    run = PageRun(app, answerModel="openrouter/scripted")
    model.queue(tool_call(), tool_call(), Answer("Half", stall=True))
    run.ask_until("Go", "delta")
    assert "at least $0.50" in stop_at_call(run, model, 3)


def test_a_probe_counts_its_finished_calls(app, model):
    run = PageRun(app, answerModel="openrouter/scripted", probes=[TITLE])
    model.queue(Answer("Yes.", usage=PRICE), tool_call(), Answer("Half", stall=True))
    run.ask_until("Go", "fanout-start")
    assert "at least $0.50" in stop_at_call(run, model, 3)


@pytest.fixture
def compared(app, model):
    model.script = lambda body: Answer(reader(body), usage={"cost": 0})
    run = PageRun.with_ports(app, answerModel="openrouter/scripted")
    run.press("/turns/2/compare/start", budget=260)
    run.compared()
    model.requests.clear()
    return run


def test_a_quiz_counts_its_finished_calls(compared, model):
    model.queue(Answer("{}", usage=PRICE), Answer("{", stall=True))
    compared.press("/turns/2/compare/quiz", count=3)
    assert "at least $0.25" in stop_at_call(compared, model, 2, "/turns/2/compare/stop")


def test_a_trial_counts_its_finished_calls(compared, model):
    model.queue(Answer("Done.", usage=PRICE), Answer("Half", stall=True))
    compared.press("/configure", schedule="serial")
    compared.press("/turns/2/compare/try", text="Go", context=["full", "compare:ledger"])
    assert "at least $0.25" in stop_at_call(compared, model, 2, "/turns/2/compare/stop")


def test_a_sweep_counts_its_finished_calls(compared, model):
    model.queue(Answer("Notes.", usage=PRICE), Answer("Half", stall=True))
    compared.press("/configure", schedule="serial")
    compared.press("/turns/2/compare/start", budget=260, with_model="on")
    assert "at least $0.25" in stop_at_call(compared, model, 2, "/turns/2/compare/stop")
    assert "comparing so far: at least $0.25" in words(compared.compared())


def test_a_probe_whose_last_call_is_cut_counts_its_finished_ones(app, model):
    run = PageRun(app, answerModel="openrouter/scripted", probes=[TITLE])
    model.queue(Answer("Yes.", usage=PRICE), tool_call(), Answer("Half", cut=True))
    run.ask("Go")
    shown = words(run.read())
    assert "at least $0.50" in shown and "at least $0.25" in shown
    report = app.client.get(f"/runs/{run.id}/report.json").json()
    assert report["total"]["atLeast"]["costUsd"] == 0.5
