"""A run's buttons show the price of anything costly first, and send nothing until it is agreed."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.comparisons import PageRun, press, reader, words
from tests.support.runs import ask_in

DEAR = "openrouter/openai/o1-pro"
LONG = "The billing service listens on port 8471. " + "It runs well. " * 1400
HEADER = {"answer_model": DEAR, "system_prompt": "Be brief.", "thinking": "on"}


@pytest.fixture
def run(app, model):
    """About 5,000 tokens at $150 a million, asked over the API, which needs no consent."""
    model.script = reader
    run = PageRun(app, answerModel=DEAR, useTools=False, systemPrompt="Be brief.")
    run.ask(LONG)
    run.press("/turns/0/compare/start", budget=300)
    run.compared(0)
    model.requests.clear()
    return run


def tokens_in(response):
    return int(re.search(r"Estimate: about ([\d,]+) tokens in", response.text)[1].replace(",", ""))


def test_every_costly_button_waits_for_consent(run, app, model):
    one_off = {"0-label": "Ports", "0-kind": "annotation", "0-question": "Which ports?"}
    other = HEADER | {"system_prompt": "Be briefer.", "text": "And?"}
    before = app.client.get("/api/runs").json()
    for path, form in [
        ("/ask", HEADER | {"text": "And?"}),
        ("/ask", other | {"carry": "on"}),
        ("/turns/0/retry", HEADER),
        ("/turns/0/fork", {}),
        ("/turns/0/probe", {}),
        ("/turns/0/one-off", one_off),
        ("/turns/0/probes/through-line-and-facts/rerun", {}),
        ("/turns/0/compare/start", {"budget": 400, "with_model": "on"}),
        ("/turns/0/compare/quiz", {"count": 2}),
        ("/turns/0/compare/try", {"text": "And?", "context": "full"}),
        ("/turns/0/compare/adopt", {"key": "full"}),
    ]:
        asked = run.press(path, 402, consent="openai/another", **form)
        assert tokens_in(asked) > 4800, path
        assert "about $" in words(asked.text), path
    assert press(app, "/ask", **HEADER, text=LONG).status_code == 402
    assert app.client.get("/api/runs").json() == before
    assert not model.requests


def test_carry_shows_the_price_of_what_it_would_carry(run, app, model):
    changed = run.press("/ask", **HEADER | {"system_prompt": "Hi."}, text="And?", consent=DEAR)
    carry = f"{changed.headers['HX-Redirect']}/carry"
    assert tokens_in(press(app, carry)) > 6 * 4800
    assert press(app, carry, consent=DEAR).status_code == 200


def test_the_estimate_is_near_what_is_then_sent(run, model):
    estimate = tokens_in(run.press("/ask", 402, **HEADER, text="And?"))
    run.press("/ask", **HEADER, text="And?", consent=DEAR)
    run.settled()
    sent = sum(len(body.sent) for body in model.requests) / 4
    assert len(model.requests) == 6
    assert estimate == pytest.approx(sent, rel=0.15)


def test_what_is_free_or_cheap_goes_ahead(run, app):
    run.press("/turns/0/probes/truncate/rerun", 204)
    for name in ("vllm/scripted", "openrouter/openai/gpt-4o-mini", "openrouter/unpriced"):
        assert press(app, "/ask", answer_model=name, text=LONG).status_code == 200


def test_a_large_context_with_no_known_price_waits(app):
    asked = press(app, "/ask", answer_model="openrouter/unpriced", text=LONG * 3)
    assert asked.status_code == 402
    assert "cost unknown" in asked.text


def test_a_renamed_cloud_model_is_not_taken_for_free(app, model, monkeypatch):
    monkeypatch.setitem(model.routes, "/api/show", {"remote_host": "https://ollama.com:443"})
    assert press(app, "/ask", answer_model="ollama/renamed", text=LONG * 3).status_code == 402


def test_the_price_comes_with_a_caution_if_the_context_may_not_fit(app, model, monkeypatch):
    shown = {
        "remote_host": "https://ollama.com:443",
        "model_info": {"general.architecture": "llama", "llama.context_length": 8192},
    }
    monkeypatch.setitem(model.routes, "/api/show", shown)
    asked = words(press(app, "/ask", answer_model="ollama/narrow", text=LONG * 3).text)
    assert "may not fit the window of ollama/narrow, which is 8,192. To compact it" in asked


@pytest.mark.browser
def test_cancelling_keeps_what_was_typed_and_agreeing_sends_it(run, model, page):
    page.goto(run.url)
    check = page.get_by_role("dialog", name="Check the price first")
    question = page.get_by_role("textbox", name="Question", exact=True)
    ask_in(page, "And then?")
    expect(check).to_contain_text("Estimate: about")
    page.keyboard.press("Enter")
    expect(check).to_be_hidden()
    expect(question).to_have_value("And then?")
    assert not model.requests

    question.press("Control+Enter")
    check.get_by_role("button", name="Ask").click()
    expect(page.locator("#turn-1 .card.landed")).to_have_count(6)
    expect(question).to_have_value("")

    page.locator("#turn-1 [data-probe=through-line-and-facts] [title='Run again']").click()
    expect(check).to_be_visible()
    page.locator("#turn-1").evaluate("turn => turn.replaceWith(turn.cloneNode(true))")
    with page.expect_response(lambda response: response.status == 204):
        check.get_by_role("button", name="Run again").click()
