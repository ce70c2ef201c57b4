"""The pages keep the answer in sight, and say what is going on."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.comparisons import PageRun, reader, words
from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, ask_in


def test_a_fork_is_marked_in_the_list(app):
    run = PageRun(app, probes=[])
    run.ask("About airships")
    fork = run.press("/turns/0/fork").headers["HX-Redirect"].rpartition("/")[2]
    listed = app.client.get("/run-list", params={"q": "airships"}).text
    rows = dict(re.findall(r'<li id="listed-([^"]+)"(.*?)</li>', listed, re.DOTALL))
    assert 'title="A fork of About airships">fork<' in rows[fork]
    assert "fork" not in rows[run.id]


def test_a_bare_or_blank_model_name_never_moves_a_run_to_the_default(app, model):
    run = PageRun(app, answerModel="vllm/other", probes=[], useTools=False, systemPrompt="Hi.")
    header = {"system_prompt": "Hi.", "thinking": "on", "text": "Hello"}
    for field in ("answer_model", "fanout_model"):
        refused = run.press("/ask", 400, **header, **{field: " gemma "})
        assert "“gemma” names no provider" in refused.text and "vllm/other" in refused.text
    run.press("/ask", 204, **header, answer_model="")
    run.settled()
    assert [body["model"] for body in model.requests] == ["other"]


def test_the_admin_offers_no_way_out_of_a_login_that_is_not_there(app):
    shown = words(app.client.get("/admin/").text)
    assert "View site" in shown and "Log out" not in shown and "Welcome" not in shown


def test_tooltips_name_a_compared_baseline_and_not_its_id(app, model):
    model.script = reader
    run = PageRun.with_ports(app, probes=[])
    run.press("/turns/2/compare/start", budget=260)
    run.compared()
    run.press("/turns/2/probes/compare:ledger/adopt")
    pages = run.compared() + run.read("/report/") + run.read()
    tips = " ".join(re.findall(r'title[=>]"?([^"<]*)', pages))
    assert "continued from Ledger" in tips and "compare:" not in tips


@pytest.mark.browser
def test_a_stalled_provider_shows_the_time_waited_even_after_a_reload(app, model, page):
    page.clock.install()
    page.goto(ApiRun(app, probes=[]).url)
    model.queue(Answer(stall=True))
    ask_in(page, "Anyone there?")
    timers = page.get_by_role("timer", include_hidden=True)
    expect(timers).to_have_count(2)
    expect(page.locator("#turn-0").get_by_role("timer")).to_have_text(re.compile(r"^\d+ s$"))
    page.reload()
    assert re.fullmatch(r"\d+ s", timers.last.text_content())
    page.clock.fast_forward("02:00")
    expect(timers).to_have_text([re.compile(r"^2 min \d+ s$")] * 2)
    page.get_by_role("button", name="Stop").click()
    expect(timers).to_have_count(0)


@pytest.mark.browser
def test_the_answer_stays_in_sight_when_tall_cards_land(app, model, page):
    model.script = lambda body: "- a point that is long enough to wrap in its card\n" * 5
    page.goto(ApiRun(app).url)
    for index, (height, paragraphs) in enumerate([(800, 0), (720, 0), (720, 16)]):
        page.set_viewport_size({"width": 1280, "height": height})
        model.queue("Some words.\n\n" * paragraphs + f"End of answer {index}.")
        ask_in(page, "Go on")
        expect(page.locator(f"#turn-{index} .card.landed")).to_have_count(6)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        expect(page.get_by_text(f"End of answer {index}.", exact=True)).to_be_in_viewport(ratio=1)
        expect(page.locator(f"#turn-{index} .card").nth(2 if paragraphs else 0)).to_be_in_viewport()


@pytest.mark.browser
def test_what_cannot_fit_is_not_sent_and_the_ways_on_are_in_sight(app, model, page):
    run = ApiRun(app, probes=[])
    run.ask("Port 8471 of src/app.py. " * 5100)
    model.requests.clear()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(run.url)
    ask_in(page, "Port 9312 of src/app.py. " * 3500)
    expect(page.locator(".way-in .primary")).to_be_in_viewport()
    expect(page.get_by_text("so it was not sent")).to_be_in_viewport(ratio=1)
    assert not model.requests


@pytest.mark.browser
def test_a_bare_model_name_is_pointed_out_as_it_is_typed(app, page):
    page.goto(ApiRun(app).url)
    note, offer = page.locator("#bare-name"), page.locator("#carry-offer")
    page.get_by_label("Answer model").fill("gemma")
    expect(note).to_be_visible()
    expect(offer).to_be_hidden()
    page.get_by_label("Answer model").fill("vllm/gemma")
    expect(note).to_be_hidden()
    expect(offer).to_be_visible()
