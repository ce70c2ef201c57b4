"""What the real server process keeps when things go wrong under it."""

import pytest

from explorer.common.limits import TURNS_IN_FLIGHT
from tests.support.fake_provider import Answer
from tests.support.kills import KINDS, ordeal
from tests.support.runs import ApiRun, Gate, wait_until
from tests.support.server import Server

pytestmark = pytest.mark.slow


def test_nothing_that_was_shown_is_lost_to_a_kill(tmp_path):
    with ordeal(tmp_path, seed=1) as trial:
        for kind in KINDS:
            trial.round(kind)


@pytest.mark.parametrize("ending", [Server.kill, Server.interrupt])
def test_a_partial_answer_survives_and_stays_out_of_the_context(provider, tmp_path, ending):
    provider.queue(Answer("Half of it", stall=True))
    with Server(tmp_path, provider.env) as server:
        run = ApiRun(server)
        run.ask_until("Go", "delta")
        wait_until(lambda: run.get()["turns"][0]["assistantText"] == "Half of it")
        ending(server)
        server.start()
        [turn] = run.get()["turns"]
        assert (turn["status"], turn["assistantText"]) == ("interrupted", "Half of it")
        assert [message["role"] for message in run.context()] == ["system"]
        assert "Retry" in server.client.get(run.url).text


def test_a_paid_call_that_a_kill_cut_short_is_not_free(provider, tmp_path):
    with Server(tmp_path, provider.env | {"OPENAI_API_KEY": "test-key"}) as server:
        answering, probing = (
            ApiRun(server, answerModel="openai/gpt-4o"),
            ApiRun(server, fanoutModel="openai/gpt-4o"),
        )
        provider.script = lambda body: Answer("Half", stall=body["model"] == "gpt-4o")
        answering.ask_until("Go", "delta")
        probing.ask_until("Go", "fanout-start")
        server.kill()
        server.start()
        assert ["costUsd" in run.get() for run in (answering, probing)] == [False, False]


def test_commands_run_while_the_server_writes(app, model, tmp_path):
    run = ApiRun(app)
    run.ask("First")
    with Gate() as gate:
        model.queue(Answer(["Writing ", gate, "still."]))
        run.ask_until("Second", "delta")
        for command in (
            ("export", run.id, tmp_path / "out"),
            ("report", run.id),
            ("sessions", "sync"),
        ):
            finished = app.run(*command)
            assert finished.returncode == 0, finished.stderr
    assert run.settled()["turns"][1]["assistantText"] == "Writing still."


def test_turns_in_flight_are_limited_and_the_refusal_loses_nothing(app, model):
    with Gate() as gate:
        model.script = lambda body: Answer([gate, "Done."])
        *runs, extra = (ApiRun(app, probes=[]) for _ in range(TURNS_IN_FLIGHT + 1))
        for run in runs:
            run.ask_until("Hold", "answer-start")
        refused = extra.post("ask", text="One too many")
        assert (refused.status_code, extra.get()["turns"]) == (429, [])
    assert {run.settled()["turns"][0]["status"] for run in runs} == {"complete"}
