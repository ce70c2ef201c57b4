"""What was typed, pinned or paid for outlives a failure, and an action happens once."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.comparisons import SUMMARY, PageRun, press, reader, said, words
from tests.support.fake_provider import Answer, last_text
from tests.support.runs import wait_until

WRITTEN = "through-line-and-facts"
COMPARE = "/turns/2/compare"
OUT_OF_CREDIT = Answer(status=400, error="Out of credit")


@pytest.fixture
def run(app, model):
    model.script = reader
    probe = {"id": WRITTEN, "kind": "baseline", "strategyId": WRITTEN}
    return PageRun.with_ports(app, probes=[probe])


def card_address(html):
    return re.findall(rf"(/turns/2/probes/{WRITTEN}@\d+)/loss", html)[-1]


def rerun(run):
    run.press(f"/turns/2/probes/{WRITTEN}/rerun")
    return wait_until(lambda: 'placeholder" role' not in (html := run.read()) and html)


def opened(response, server):
    """The run that a response redirects to, once it has settled."""
    run = object.__new__(PageRun)
    run.server, run.id = server, response.headers["HX-Redirect"].rpartition("/")[2]
    run.settled()
    return run


def test_a_failure_leaves_the_card_the_quiz_and_the_trial_that_it_was_to_replace(run, model):
    run.press(f"{COMPARE}/start", budget=260)
    run.compared()
    run.press(f"{COMPARE}/quiz", count=2)
    run.compared()
    run.press(f"{COMPARE}/try", text="Which port has mailer?", context="full")
    scores = re.findall(r"<b>\d</b> of 2", run.compared())
    assert scores

    def writes_only(body):
        return reader(body) if "response_format" in body else OUT_OF_CREDIT

    for model.script in (writes_only, lambda body: OUT_OF_CREDIT):
        run.press(f"{COMPARE}/quiz", count=1)
        html = run.compared()
        assert re.findall(r"<b>\d</b> of 2", html) == scores
        assert "Out of credit" in html
    run.press(f"{COMPARE}/try", text="And search?", context="full")
    assert re.search("got no answer.*Out of credit.*It is 7755", words(run.compared()))

    assert re.search(f"earlier result stays.*Out of credit.*{SUMMARY}", words(rerun(run)))
    assert [card["text"] for card in run.get()["turns"][2]["fanout"]] == [SUMMARY]
    model.script = lambda body: "A second summary."
    assert "Out of credit" not in rerun(run)


def test_what_a_model_wrote_at_one_budget_comes_back_with_that_budget(run, model):
    for budget in (260, 300, 260):
        model.requests.clear()
        run.press(f"{COMPARE}/start", budget=budget, with_model=1)
        html = run.compared()
    assert not model.requests
    assert "Not made" not in html

    run.press("/turns/2/probes/compare:recent/continue")
    [lost] = re.findall(r'(/turns/2/[^"]*/loss)"[^>]*>What it lost', run.read())
    before = run.read(lost)
    run.press(f"{COMPARE}/start", budget=5000)
    run.compared()
    assert run.read(lost) == before


def test_an_edit_survives_a_trial_a_rerun_and_later_pins(run, model):
    card = card_address(run.read())
    run.press(f"{card}/adopt", summary="My own words.")
    run.press(f"{COMPARE}/try", text="Go on", context=WRITTEN)
    run.compared()
    run.press(f"{COMPARE}/adopt", 409, key=WRITTEN, mark="another")
    run.press(f"{COMPARE}/adopt", key=WRITTEN)
    run.settled()
    model.script = lambda body: "A second summary."
    assert card_address(rerun(run)) == card  # The switch's "What it lost".
    run.press("/pin", fact="Use euros.")
    assert "Apply the pins" in run.read(f"{card}/loss")
    run.press(f"{card}/adopt", keep_later=1)
    assert re.search("Use euros.*My own words.*Go on", run.context_text())


def test_a_message_pinned_after_it_was_dropped_is_in_later_baselines_until_unpinned(run, app):
    run.press(f"/turns/2/probes/{WRITTEN}/continue")
    run.press("/pin", message=3)
    run.ask("Next")
    assert "+ 1 pinned" in run.read().partition('id="turn-3"')[2]
    carried = opened(run.press("/ask", text="Hi", answer_model="vllm/other", carry=1), app)
    assert said("search").strip() in carried.context_text()

    run.press(f"/turns/3/probes/{WRITTEN}/continue")
    assert run.context_text().count(said("search").strip()) == 1
    run.press("/pin", unpin_message=3)
    run.press(f"/turns/3/probes/{WRITTEN}/continue")
    assert "9312" not in run.context_text()


def test_a_conversation_is_carried_past_a_failed_answer_and_only_once(run, app, model):
    model.script = lambda body: OUT_OF_CREDIT if body["model"] == "typo" else reader(body)
    failed = opened(run.press("/ask", text="I am Ada.", answer_model="vllm/typo"), app)
    fixed = {"answer_model": "vllm/other", "text": "Who am I?"}
    ticked = opened(failed.press("/ask", carry=1, **fixed), app)
    beside = opened(failed.press("/ask", **fixed), app)
    for carried in (ticked, opened(beside.press("/carry"), app)):
        assert re.search("8471.*7755.*I am Ada.*Who am I", carried.context_text())
    beside.press("/carry", 409)
    assert "Open the run that carries it over" in beside.read()

    retried = opened(failed.press("/turns/0/retry", carry=1, answer_model="vllm/other"), app)
    assert retried.context_text().count("I am Ada.") == 1


def test_one_press_acts_once_and_only_on_the_context_that_was_shown(run, app):
    shown = re.search(r'data-shown="(.*?)"', run.read())[1]

    def post(path, **headers):
        headers |= {"X-CSRFToken": app.client.cookies["csrftoken"], "HX-Request": "true"}
        return app.client.post(f"/runs/{run.id}{path}", headers=headers)

    with ThreadPoolExecutor() as pool:
        forks = list(pool.map(lambda _: post("/turns/1/fork", **{"Idempotency-Key": "k"}), "ab"))
        path = f"/turns/2/probes/{WRITTEN}/continue"
        switches = list(pool.map(lambda _: post(path, **{"X-Shown": shown}), "ab"))
    assert opened(forks[0], app).id == opened(forks[1], app).id
    assert sorted(response.status_code for response in switches) == [204, 409]
    assert post("/undo", **{"X-Shown": shown}).status_code == 409
    run.press("/undo")
    assert "9312" in run.context_text()


def test_the_editor_shows_the_run_its_own_probes_and_only_the_title_probe_names_it(app, model):
    model.script = lambda body: f"Reply to {last_text(body)}"
    run = PageRun(app)
    row = {"0-id": "title", "0-label": "Title", "0-strategy": "", "0-on": 1, "name": "Kept apart"}
    press(app, "/probe-sets/save", run=run.id, **row, **{"0-question": "Any risks?"})
    run.ask("Hello")
    assert run.get()["title"] == "Hello"

    press(app, "/probe-sets/save", opened="Kept apart", **row, **{"0-question": "Any costs?"})
    editor = app.client.get("/probe-sets/edit", params={"run": run.id, "probe_set": "Kept apart"})
    press(app, "/probe-sets/delete", opened="Kept apart")
    assert "Any risks?" in editor.text
    assert "Any costs?" not in editor.text
