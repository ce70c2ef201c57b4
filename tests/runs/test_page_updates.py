"""What a reader was doing survives the socket's updates, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.comparisons import PageRun
from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, Gate, ask_in
from tests.support.server import Server

pytestmark = pytest.mark.browser

LONG = "\n\n".join(f"Paragraph {number}." for number in range(40))


def test_open_folds_and_menus_stay_open_and_scrolled(app, model, page):
    page.goto(ApiRun(app).url)
    with Gate() as gate:
        model.queue(Answer(["So ", gate, "yes."], reasoning=[LONG]))
        ask_in(page, "Think")
        page.get_by_text("Reasoning", exact=True).click()
        thoughts = page.locator(".reasoning .plain")
        thoughts.evaluate("box => box.scrollTop = 200")
        page.get_by_label("More for this run").click()
        page.keyboard.press("Tab")
    expect(page.locator(".card.landed")).to_have_count(6)
    expect(page.get_by_role("button", name="Rename")).to_be_focused()
    expect(thoughts).to_be_visible()
    assert thoughts.evaluate("box => box.scrollTop") == 200


def test_the_keyboard_keeps_its_place(app, model, page):
    run = ApiRun(app)
    run.ask("One")
    page.goto(run.url)
    card = page.locator("#turn-0 [data-probe=truncate]")
    card.get_by_text("Continue from this").press("Enter")
    expect(page.locator(".card.chosen")).to_be_focused()  # Its button has gone.

    page.get_by_label("More for this run").press("Enter")
    page.get_by_role("button", name="Rename").press("Enter")
    page.get_by_role("textbox", name="Title").fill("Mine")
    page.keyboard.press("Enter")
    expect(page.locator("#stats h1")).to_have_text("Mine")
    expect(page.get_by_label("More for this run")).to_be_focused()

    card.get_by_text("What it loses").press("Enter")
    expect(page.locator("#sheet")).to_be_visible()
    run.post("restore")
    expect(page.locator(".card.chosen")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(card.get_by_text("What it loses")).to_be_focused()

    model.queue(Answer("So far", stall=True))
    question = page.get_by_role("textbox", name="Question", exact=True)
    question.fill("Two")
    page.get_by_role("button", name="Ask", exact=True).press("Enter")
    expect(question).to_be_focused()
    page.get_by_role("button", name="Stop").press("Enter")
    expect(question).to_be_focused()


def test_a_reader_who_scrolled_up_stays_on_the_same_words(app, model, page):
    model.script = lambda body: LONG
    run = ApiRun(app, probes=[])
    for number in range(8):
        run.ask(f"Question {number}")
    page.goto(run.url)
    with Gate() as gate:
        model.queue(Answer([gate, "Done."]))
        ask_in(page, "One more than a page holds")
        expect(page.locator("#turn-8")).to_be_in_viewport()
        page.locator("#turn-5").evaluate(
            "turn => (turn.scrollIntoView(), new Promise(requestAnimationFrame))"
        )
        before = page.locator("#turn-5").bounding_box()["y"]
    run.settled()
    run.post("restore")
    expect(page.locator(".switch")).to_have_count(1)
    assert page.locator("#turn-5").bounding_box()["y"] == pytest.approx(before, abs=1)


def test_the_refusal_of_a_second_ask_goes_when_the_answer_ends(app, model, page):
    page.goto(ApiRun(app, probes=[]).url)
    with Gate() as gate:
        model.queue(Answer(["So ", gate, "yes."]))
        ask_in(page, "One")
        expect(page.locator(".answer")).to_have_text("So")
        ask_in(page, "Two")
        expect(page.locator("#composer [role=alert]")).to_contain_text("still answering")
    expect(page.locator("#composer [role=alert]")).to_have_count(0)
    expect(page.locator("#composer textarea")).to_have_value("Two")


def test_a_second_tab_keeps_nothing_of_a_deleted_run(app, model, page, new_page):
    model.queue(Answer("So far", stall=True))
    run, other = ApiRun(app), new_page()
    run.ask_until("Go", "delta")
    for tab in (page, other):
        tab.goto(run.url)
        expect(tab.locator("#tail-0")).to_contain_text("So")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("More for this run").click()
    page.get_by_role("button", name="Delete").click()
    expect(other.locator("#turns")).to_contain_text("This run was deleted")
    for part in ("#stats", "#composer", f"#listed-{run.id}"):
        expect(other.locator(part)).to_be_hidden()


def test_the_empty_run_list_opens_on_a_phone(new_page, tmp_path):
    with Server(tmp_path) as server:
        page = new_page(viewport={"width": 390, "height": 800})
        page.goto(server.url)
        toggle = page.get_by_label("Show the run list")
        toggle.click()
        expect(page.get_by_label("Search runs")).to_be_focused()
        page.keyboard.press("Escape")
        expect(toggle).to_be_focused()


def test_on_a_phone_the_answer_stays_in_view_above_the_first_cards(app, model, new_page):
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(ApiRun(app).url)
    model.queue(LONG)
    ask_in(page, "Hello")
    expect(page.locator("#turn-0")).to_have_attribute("data-status", "complete")
    expect(page.locator(".card.landed")).to_have_count(6)
    expect(page.locator(".card").first).to_be_in_viewport()
    expect(page.get_by_text("Paragraph 39.")).to_be_in_viewport()


def test_the_page_follows_to_each_automatic_compaction(app, model, page):
    run = PageRun(app, useTools=False)
    run.press("/automatic", compact_at=50, compact_with="ledger")
    page.goto(run.url)
    for count in (1, 2, 3):
        model.queue(LONG)
        ask_in(page, "word " * 14_000)
        expect(page.locator(".switch")).to_have_count(count)
        expect(page.locator(".switch").last).to_be_in_viewport()
