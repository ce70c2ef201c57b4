"""The run page in Chromium, against the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.fake_provider import Answer, FakeProvider
from tests.support.runs import ApiRun, Gate, ask_in, probe_of, wait_until
from tests.support.server import Server

pytestmark = pytest.mark.browser

HOSTILE = '<img src=x onerror="window.hacked=1"> [link](javascript:window.hacked=1)'


def titled(title):
    return lambda body: title if probe_of(body) == "title" else "A **fine** answer."


def test_ask_six_cards_continue_ask_restart(page, tmp_path):
    with FakeProvider(titled("Heat pumps")) as model, Server(tmp_path, model.env) as server:
        page.goto(server.url)
        ask_in(page, "Which heat pump? " * 30)
        expect(page.locator(".card.annotation.landed")).to_have_count(4)
        expect(page.locator(".card.baseline.landed")).to_have_count(2)
        expect(page.locator(".card .verdict")).to_have_text(
            [re.compile(r"cache hit \d+%")] * 4 + [re.compile("rebuilt"), "no model call"]
        )
        expect(page.locator("[data-probe=intent] strong")).to_have_text("fine")
        expect(page.locator("[data-probe=truncate]")).to_be_in_viewport()
        expect(page.locator("#run-list")).to_contain_text("Heat pumps")

        page.locator("[data-probe=truncate]").get_by_text("Continue from this").click()
        expect(page.locator(".card.chosen")).to_have_attribute("data-probe", "truncate")
        model.requests.clear()
        ask_in(page, "And the cost?")
        expect(page.locator("#turn-1 .card.landed")).to_have_count(6)
        assert "Which heat pump" not in str(model.requests[0])

        server.restart()
        ask_in(page, "Still there?")  # The open page finds the new server by itself.
        expect(page.locator("#turn-2 .card.landed")).to_have_count(6)
        page.reload()
        expect(page.locator(".card.landed")).to_have_count(18)
        expect(page.locator("#turn-0 .card.chosen")).to_have_count(1)


def test_a_reload_and_a_second_tab_pick_the_stream_up(app, model, page, new_page):
    run = ApiRun(app)
    page.goto(run.url)
    with Gate() as gate:
        model.queue(Answer(["First part.\n\n", "Second ", gate, "part."], reasoning="Pondering."))
        ask_in(page, "Go")
        expect(page.locator(".answer")).to_contain_text("Second")
        expect(page.locator("#status")).to_contain_text("Answering with vllm/scripted")
        wait_until(lambda: run.get()["turns"][0]["assistantText"])
        page.reload()
        other = new_page()
        other.goto(run.url)
        for tab in (page, other):
            expect(tab.locator("#tail-0")).to_contain_text("Second")
            expect(tab.get_by_text("First part.")).to_have_count(1)
    for tab in (page, other):
        expect(tab.locator(".answer .prose p")).to_have_text(["First part.", "Second part."])
        expect(tab.get_by_text("Pondering.")).to_be_hidden()
        expect(tab.locator(".card.landed")).to_have_count(6)


def test_a_dropped_socket_returns_and_misses_nothing(app, model, page):
    run, sockets = ApiRun(app), []
    page.route_web_socket(
        "**/ws/**", lambda socket: sockets.append((socket, socket.connect_to_server()))
    )
    page.goto(run.url)
    with Gate() as first, Gate() as second:
        model.queue(Answer(["one ", first, "two ", second, "three"]))
        ask_in(page, "Count")
        expect(page.locator(".answer")).to_have_text("one")
        for end in sockets[0]:
            end.close(code=1012)
        first.set()
        expect(page.locator(".answer")).to_have_text("one two")
    expect(page.locator(".answer")).to_have_text("one two three")
    assert len(sockets) == 2


def test_cards_wait_as_placeholders_and_skipped_ones_run_later(app, model, page):
    model.script = lambda body: Answer(stall=True) if probe_of(body) == "done" else "Fine."
    page.goto(ApiRun(app).url)
    ask_in(page, "First")
    expect(page.locator(".card.landed")).to_have_count(5)
    expect(page.locator(".card.pending")).to_have_attribute("data-probe", "done")
    expect(page.locator("#status")).to_have_text("Fanning out with vllm/scripted (6 probes)…")
    model.script = lambda body: "Fine."
    ask_in(page, "Second")
    page.get_by_role("button", name="Run 1 skipped").click()
    expect(page.locator(".card.landed")).to_have_count(12)


def test_stop_an_error_and_retry(app, model, page):
    model.queue(Answer("So far", stall=True), Answer(status=401, error="bad key"), "At last.")
    page.goto(ApiRun(app).url)
    ask_in(page, "Try")
    expect(page.locator(".answer")).to_contain_text("So far")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#turn-0")).to_contain_text("This answer was stopped")
    page.locator("#turn-0").get_by_role("button", name="Retry").click()
    expect(page.locator("#turn-1 .note.error")).to_contain_text("VLLM_API_KEY")
    page.locator("#turn-1").get_by_role("button", name="Retry").click()
    expect(page.locator("#turn-2 .answer")).to_have_text("At last.")


def test_a_refused_probe_is_not_said_to_have_needed_no_model(app, model, page):
    model.script = lambda body: Answer(status=400) if probe_of(body) == "done" else "Fine."
    run = ApiRun(app)
    run.ask("Go")
    page.goto(run.url)
    expect(page.locator("[data-probe=done] .verdict")).to_have_text("failed")
    page.get_by_role("link", name="Report").click()
    expect(page.locator(".chart-bars > div", has_text="Is this done?").first).to_contain_text(
        "failed"
    )


def test_an_overflow_offers_the_baselines(app, model, page):
    run = ApiRun(app)
    run.ask("Long " * 200)
    model.queue(Answer(status=400, error="This model's maximum context length is 128 tokens."))
    page.goto(run.url)
    ask_in(page, "More")
    page.locator("#turn-1").get_by_role("button", name="Truncate: ≈").click()
    expect(page.locator("#turn-0 .card.chosen")).to_have_count(1)


def test_turns_left_behind_look_so_until_one_click_restores_them(app, page):
    run = ApiRun(app)
    run.ask("Alpha")
    run.ask("Beta")
    page.goto(run.url)
    page.locator("#turn-0 [data-probe=truncate]").get_by_text("Continue from this").click()
    expect(page.locator("#turn-1")).to_contain_text("left behind")
    page.get_by_role("button", name="Context", exact=True).click()
    expect(page.locator("#sheet")).to_contain_text("written by truncate")
    expect(page.locator("#sheet")).not_to_contain_text("Beta")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Restore full history").click()
    expect(page.locator("#stats")).to_contain_text("5 messages")
    expect(page.locator(".left-behind, .chosen")).to_have_count(0)


@pytest.mark.parametrize("decide_first", [True, False])
def test_a_changed_model_starts_a_new_run_and_offers_to_carry(app, model, page, decide_first):
    run = ApiRun(app, probes=[])
    run.ask("Remember 4711")
    page.goto(run.url)
    page.get_by_label("Answer model").fill("vllm/other")
    if decide_first:
        page.get_by_label("Carry the conversation over").check()
    ask_in(page, "Which number?")
    expect(page.locator("#stats")).to_contain_text("vllm/other")
    if not decide_first:
        page.get_by_role("button", name="Carry the conversation over").click()
    expect(page.locator("#turn-1 .exchange .meta")).to_be_visible()
    assert model.requests[-1]["model"] == "other"
    assert "4711" in str(model.requests[-1])
    assert len(run.get()["turns"]) == 1


def test_a_bad_model_name_is_explained_where_it_was_used(app, page):
    page.goto(app.url)
    page.get_by_label("Answer model").fill("nobody/x")
    ask_in(page, "Keep my words")
    expect(page.locator("#composer [role=alert]")).to_contain_text("ollama")
    expect(page.locator("#composer textarea")).to_have_value("Keep my words")
    page.get_by_label("Answer model").fill("gemma")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator("#turn-0")).to_contain_text("“gemma” names no provider")


def test_rename_search_and_delete(app, model, page):
    model.script = titled("By the probe")
    run, unasked = ApiRun(app), ApiRun(app)
    run.ask("About zeppelins")
    page.goto(run.url)
    expect(page.locator(f"#listed-{unasked.id}")).to_have_count(0)
    page.get_by_label("More for this run").click()
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="Title").fill("Mine")
    page.keyboard.press("Enter")
    expect(page.locator("#stats h1")).to_have_text("Mine")
    assert run.ask("More")[-1]["run"]["title"] == "Mine"
    page.get_by_label("Search runs").fill("zeppelins")
    expect(page.locator("#run-list a")).to_have_text([re.compile("Mine")])
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("More for this run").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".welcome")).to_be_visible()
    assert not (app.data_dir / run.id).exists()


def test_the_exact_request_and_the_offer_of_warm(page, tmp_path):
    with FakeProvider() as model, Server(tmp_path, model.env) as server:
        page.goto(server.url)
        ask_in(page, "word " * 600)
        page.locator("[data-probe=title] .verdict").click()
        expect(page.locator("#sheet")).to_contain_text("where it adds its question")
        [sent] = [body for body in model.requests if probe_of(body) == "title"]
        assert page.locator("#sheet .code code").evaluate("e => JSON.parse(e.textContent)") == sent
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Switch to Warm").click()
        expect(page.locator("[name=probe_set]")).to_have_value("Warm")
        ask_in(page, "Again")
        expect(page.locator("[data-probe=through-line-warm] .verdict")).to_contain_text("cache hit")
        page.goto(server.url)
        expect(page.locator("[name=probe_set]")).to_have_value("Warm")


def test_code_is_copied_as_written(app, model, new_page):
    model.queue("```python\nprint('<hi>')\n```")
    run = ApiRun(app, probes=[])
    run.ask("Code")
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(run.url)
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "print('<hi>')\n"


def test_hostile_markup_stays_inert_everywhere(app, model, new_page):
    model.script = lambda body: Answer(HOSTILE, reasoning=HOSTILE)
    page = new_page(bypass_csp=True)  # The sanitiser alone has to hold.
    page.goto(ApiRun(app).url)
    inert = page.locator("#main img, #sidebar img, #sheet img, a[href^=javascript]")
    with Gate() as gate:
        model.queue(
            Answer(tool_calls=[(HOSTILE, {"a": HOSTILE})]), Answer([HOSTILE, gate], HOSTILE)
        )
        ask_in(page, HOSTILE)
        expect(page.locator("#tail-0")).to_contain_text("<img src=x")
        expect(inert).to_have_count(0)
    expect(page.locator(".card.landed")).to_have_count(6)
    page.get_by_role("button", name="Context", exact=True).click()
    expect(page.locator("#sheet")).to_contain_text("<img src=x")
    expect(page.locator("#stats h1")).to_contain_text("<img src=x")
    expect(inert).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_a_pasted_megabyte_works_on_a_phone(app, model, new_page, monkeypatch):
    monkeypatch.setattr(model, "models", ["wide"])
    monkeypatch.setattr(model, "window", 1_000_000)
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(ApiRun(app, answerModel="vllm/wide").url)
    question = "Ein längerer Satz mit Umlauten, noch einmal.\n" * 23_000
    page.locator("#composer textarea").evaluate("(field, text) => field.value = text", question)
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator("#turn-0")).to_have_attribute("data-status", "complete")
    assert model.requests[0]["messages"][-1]["content"] == question.strip()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".card.pending")).to_have_count(0)


def test_a_long_run_is_shown_a_page_at_a_time(app, page):
    run = ApiRun(app, probes=[])
    for number in range(10):
        run.ask(f"Question {number}")
    page.goto(run.url)
    expect(page.locator(".turn")).to_have_count(8)
    page.get_by_role("link", name="Earlier turns").click()
    expect(page.locator("#turn-0")).to_contain_text("Question 0")
    ask_in(page, "From the past")
    expect(page.locator("#turn-10")).to_contain_text("From the past")
