"""Compare, Quiz and Try, against the real server."""

import re

import pytest

from compaction import strategies
from tests.support.comparisons import PageRun, reader, words
from tests.support.fake_provider import Answer, last_text
from tests.support.runs import Gate, wait_until
from tests.support.server import Server

COMPARE = "/turns/2/compare"
QUESTION = "Which port has search?"
PRICE = 0.25


def compare(run, budget=260, **form):
    run.press(f"{COMPARE}/start", budget=budget, **form)
    return run.compared()


def quiz(run, **form):
    run.press(f"{COMPARE}/quiz", **form)
    return run.compared()


def attempt(run, *keys):
    run.press(f"{COMPARE}/try", text=QUESTION, context=list(keys))
    return run.compared()


def row(html, key, tag="tr"):
    return words(re.search(rf'data-entry="{key}"[^>]*>(.*?)</{tag}>', html, re.DOTALL)[1])


@pytest.fixture
def paid(app, model):
    """A run in which every call costs PRICE."""
    model.script = lambda body: Answer(reader(body), usage={"cost": PRICE})
    return PageRun.with_ports(app, answerModel="openrouter/scripted")


def test_every_strategy_is_run_and_the_turn_keeps_its_own_cards(run):
    own = run.get()["turns"][2]["fanout"]
    html = compare(run, with_model="on")
    assert all(f'data-entry="compare:{strategy.id}"' in html for strategy in strategies())
    assert "Literals 3 of 3" in row(html, "compare:ledger")
    assert "Requests 0 of 3" in row(html, "compare:truncate")
    assert "Share kept against size" in html
    assert run.get()["turns"][2]["fanout"] == own
    assert run.read().count('class="card ') == 18


def test_without_the_model_no_call_is_made_and_a_baseline_can_be_adopted(run, model):
    compare(run)
    run.press("/turns/2/probes/compare:ledger/adopt")
    assert not model.requests
    assert run.get()["contextTokens"] <= 260
    compare(run, budget=300)
    assert "Continued from Ledger" in words(run.read())


def test_the_quiz_scores_each_context_with_both_controls_and_shows_the_answers(run, model):
    compare(run)
    html = quiz(run, count=6)
    count = html.count('<details id="question-')
    assert count >= 2
    assert f"{count} of {count}" in row(html, "full")
    assert f"0 of {count}" in row(html, "compare:truncate")
    assert re.search(r"It is \d{4}\.", html)

    compare(run, budget=200)
    model.requests.clear()
    assert f"0 of {count}" in row(quiz(run, same=1), "compare:truncate")
    assert all("Which port" in last_text(body) for body in model.requests)


def test_a_quiz_that_the_full_context_fails_is_called_unreliable(run, model):
    compare(run)
    warning = "more about the model than about the baselines"
    assert warning not in quiz(run, count=3)
    model.script = lambda body: "No idea." if "Which" in last_text(body) else reader(body)
    assert warning in quiz(run, count=3)


def test_a_quiz_with_no_usable_question_says_so(run, model):
    compare(run)
    model.script = lambda body: "I would rather not."
    assert "wrote no question" in quiz(run, count=2)


def test_a_slot_server_is_asked_one_thing_at_a_time(app, model):
    model.script = lambda body: Answer(reader(body), delay=0.001)
    run = PageRun.with_ports(app, answerModel="ollama/scripted")
    compare(run, with_model="on")
    assert 'id="question-1"' in quiz(run, count=3)
    attempt(run, "full", "compare:ledger", "truncate")
    assert model.most_active == 1


def test_an_adopted_answer_becomes_a_turn_without_being_asked_again(run, model):
    compare(run)
    html = attempt(run, "full", "compare:ledger", "truncate")
    assert "It is 9312." in row(html, "compare:ledger", "article")
    assert "unknown" in row(html, "truncate", "article")
    tried = [body["messages"] for body in model.requests]

    model.requests.clear()
    run.press(f"{COMPARE}/adopt", key="compare:ledger")
    turn = run.settled()["turns"][3]
    assert (turn["userText"], turn["assistantText"]) == (QUESTION, "It is 9312.")
    assert len(turn["fanout"]) == 6
    assert run.context()[:-1] in tried
    assert run.get()["contextTokens"] < 300
    assert QUESTION not in map(last_text, model.requests)
    assert "a turn already" in run.press(f"{COMPARE}/adopt", 400, key="full").text


def test_an_answer_is_adopted_with_the_context_that_gave_it_or_not_at_all(run, model):
    compare(run, budget=120)
    attempt(run, "compare:recent")
    tried = model.requests[-1]["messages"]
    compare(run, budget=5000)
    run.press("/pin", fact="Use euros.")
    assert "Adopt with" not in run.compared()
    assert "has changed" in run.press(f"{COMPARE}/adopt", 400, key="compare:recent").text
    run.press("/pin", unpin_fact="Use euros.")
    run.press(f"{COMPARE}/adopt", key="compare:recent")
    run.settled()
    assert run.context()[:-1] == tried


def test_the_full_context_is_not_adopted_once_the_run_has_moved_on(run):
    attempt(run, "full")
    run.ask("Something else")
    assert "moved on" in run.press(f"{COMPARE}/adopt", 400, key="full").text
    assert len(run.get()["turns"]) == 4


def test_every_call_is_counted_once(paid, model):
    compare(paid, with_model="on")
    quiz(paid, count=3)
    attempt(paid, "full", "compare:ledger")
    paid.press(f"{COMPARE}/adopt", key="compare:ledger")
    cost = paid.settled()["costUsd"]
    assert cost == PRICE * len(model.requests)
    assert f"${cost:,.2f}" in paid.read("/report/")


def test_stopping_keeps_what_landed_and_comparing_again_makes_only_the_rest(paid, model):
    with Gate() as gate:
        model.script = lambda body: Answer([gate])
        paid.press(f"{COMPARE}/start", budget=260, with_model="on")
        wait_until(lambda: "Making baselines: 4 of 8" in paid.read(COMPARE) and model.active)
        paid.press(f"{COMPARE}/quiz", 409, count=3)
        paid.press(f"{COMPARE}/stop")
        wait_until(lambda: not model.active)
    assert paid.compared().count("Not made") == 4
    assert "costUsd" not in paid.get(), "A dropped call may have been billed."
    model.script = reader
    assert "Not made" not in compare(paid, with_model="on")
    model.requests.clear()
    compare(paid, with_model="on")
    assert not model.requests


@pytest.mark.parametrize(
    ("path", "form", "remedy"),
    [
        ("start", {"budget": "0"}, "whole number"),
        ("start", {"budget": "lots"}, "whole number"),
        ("quiz", {"count": "99"}, "1 to 20"),
        ("quiz", {"count": "3"}, "Compare the strategies first"),
        ("try", {"text": "Why?"}, "Tick 1 to 6"),
        ("try", {"text": "Why?", "context": "nothing"}, "has no probe"),
        ("adopt", {"key": "full"}, "no answer to adopt"),
    ],
)
def test_bad_input_is_refused(app, path, form, remedy):
    run = PageRun(app, probes=[])
    run.ask("Hello")
    assert remedy in run.press(f"/turns/0/compare/{path}", 400, **form).text


@pytest.mark.slow
def test_a_comparison_pins_and_the_setting_survive_export_and_import(run, app, model, tmp_path):
    run.press("/automatic", compact_at=70, compact_with="recent")
    run.press("/pin", fact="Always in euros")
    compare(run, with_model="on")
    quiz(run, count=3)
    attempt(run, "full", "compare:ledger")
    paths = [COMPARE, "/turns/2/probes/compare:ledger/loss", "/context"]
    assert app.run("export", run.id, tmp_path / "out").returncode == 0
    with Server(tmp_path / "other", model.env) as other:
        imported = other.run("import", tmp_path / "out")
        assert imported.returncode == 0, imported.stderr
        before = [words(run.read(path)) for path in paths]
        run.server = other
        assert [words(run.read(path)) for path in paths] == before
        assert "compacts at 70%" in run.read()
        run.press(f"{COMPARE}/adopt", key="compare:ledger")
        assert "Always in euros" in run.context_text()
