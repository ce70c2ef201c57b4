"""Automatic compaction, and the way in to a context that is too large."""

import re

import pytest

from tests.support.comparisons import PADDING, PageRun, reader, words
from tests.support.fake_provider import Answer, FakeProvider, last_text
from tests.support.runs import ApiRun, Gate, wait_until
from tests.support.server import Server

WINDOW = 2000
LONG = PADDING * 2
"""About 300 tokens."""


@pytest.fixture(scope="module")
def _small(tmp_path_factory):
    with (
        FakeProvider(window=WINDOW) as model,
        Server(tmp_path_factory.mktemp("small"), model.env) as server,
    ):
        yield server, model
    assert "Traceback" not in server.output, server.output


@pytest.fixture
def model(_small):
    _small[1].reset()
    _small[1].script = reader
    return _small[1]


@pytest.fixture
def run(_small, model):
    return PageRun(_small[0], useTools=False, probes=[])


def ask_long(run, times):
    sizes = []
    for _ in range(times):
        run.ask(LONG)
        sizes.append(run.get()["contextTokens"])
    return sizes


def compactions(run):
    return re.findall(r"Compacted automatically with (.+?) of turn (\d+)", words(run.read()))


def test_it_is_off_unless_chosen(run):
    assert ask_long(run, 5)[-1] > WINDOW * 0.7
    assert not compactions(run)


def test_it_keeps_the_context_under_the_share_and_not_on_every_turn(run):
    run.press("/automatic", compact_at=50, compact_with="through-line-warm")
    assert max(ask_long(run, 8)) < WINDOW / 2
    made = compactions(run)
    assert 2 <= len(made) <= 3
    assert {name for name, _ in made} == {"Through-line, warm"}
    assert run.get()["turns"][int(made[0][1]) - 1]["overheads"][0]["purpose"].startswith(
        "automatic"
    )


def test_the_api_sets_it_for_a_new_run_and_changes_it_later(_small, model):
    run = ApiRun(_small[0], useTools=False, probes=[], compactAt=50, compactWith="recent")
    assert max(ask_long(run, 5)) < WINDOW / 2
    adopted = [turn["continuedFrom"] for turn in run.get()["turns"] if "continuedFrom" in turn]
    assert adopted == ["automatic:recent"]
    off = run.post("automatic-compaction", compactAt=0).json()
    assert (off["compactAt"], off["compactWith"]) == (0, "recent")
    assert ask_long(run, 3)[-1] > WINDOW / 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"compactAt": 55}, "50, 60, 70, 80, 90 percent"),
        ({"compactAt": 0.8}, "compactAt: "),
        ({"compactAt": 50, "compactWith": "nothing"}, "Choose from"),
    ],
)
def test_the_api_refuses_a_bad_setting(run, body, message):
    created = run.server.client.post("/api/runs", json=body)
    for refused in (created, run.post("automatic-compaction", **body)):
        assert (refused.status_code, message in refused.json()["error"]) == (400, True)
    assert run.get()["compactAt"] == 0


def test_what_the_user_undid_is_not_redone_for_three_turns(run):
    run.press("/automatic", compact_at=50, compact_with="ledger")
    ask_long(run, 4)
    assert len(compactions(run)) == 1
    run.press("/undo")
    assert run.get()["messageCount"] == 9
    for _ in range(3):
        run.ask("Short")
    assert len(compactions(run)) == 1
    run.ask("Short")
    assert len(compactions(run)) == 2


def test_a_context_that_cannot_shrink_is_said_so_and_costs_no_call(run, model):
    run.ask(LONG * 4)
    run.press("/pin", message=1)
    run.press("/automatic", compact_at=50, compact_with="through-line-warm")
    model.requests.clear()
    run.ask("Short")
    assert "Not compacted automatically" in run.get()["turns"][-1]["notices"][0]
    assert len(model.requests) == 1


def test_the_ledger_stands_in_for_a_failed_summary_and_the_turn_says_why(run, model):
    run.press("/automatic", compact_at=50, compact_with="through-line-warm")
    model.queue("Noted.", Answer(status=400, error="Out of credit"))
    run.ask(LONG * 4)
    assert re.search("Ledger was used.*Out of credit", run.get()["turns"][0]["notices"][-1])


def test_the_ledger_stands_in_when_a_new_question_stops_the_summary(run, model):
    run.press("/automatic", compact_at=50, compact_with="through-line-warm")
    with Gate() as gate:
        model.script = lambda body: (
            "Noted." if last_text(body).startswith("It has") else Answer([gate])
        )
        run.ask_until(LONG * 4, "answer")
        wait_until(lambda: len(model.requests) == 2)
        run.ask(PADDING)
    assert compactions(run) == [("Ledger", "1")]
    assert run.get()["turns"][1]["answerPromptTokens"] < WINDOW / 2


def test_a_seed_larger_than_the_window_is_offered_what_fits_before_any_answer(run, model):
    run.ask(f"See src/deep/file.py. {LONG * 8}")
    run.ask("Short")
    run.id = run.post("fork", turnIndex=1).json()["id"]
    model.requests.clear()
    assert "/turns/0/fit" in run.read()
    html = run.press("/turns/0/fit").text
    assert "the model's window is 2,000" in words(html)
    assert re.findall(r"probes/fit:([\w-]+)@\d+/continue", html)[0] == "ledger"
    assert "mask-tool-output" not in html
    run.press("/turns/0/probes/fit:ledger/continue")
    assert run.get()["contextTokens"] <= WINDOW / 2
    assert "src/deep/file.py" in run.context_text()
    assert "Make it fit" not in run.press("/turns/0/fit").text
    assert not model.requests


def test_an_overflow_offers_the_way_in_unless_the_question_is_to_blame(run, model):
    ask_long(run, 3)
    model.script = lambda body: Answer(status=400, error="context_length_exceeded")
    run.ask("Short")
    assert "fit:ledger" in run.press("/turns/3/fit").text
    assert "Nothing fits in 5 tokens" in run.press("/turns/3/fit", budget=5).text
    run.ask(LONG * 8)
    assert "send it in parts" in run.press("/turns/4/fit").text
