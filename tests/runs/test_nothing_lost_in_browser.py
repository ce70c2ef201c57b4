"""Drafts, quick presses and stale pages, in Chromium against the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.comparisons import SUMMARY, PageRun, reader
from tests.support.fake_provider import Answer
from tests.support.runs import ask_in

pytestmark = pytest.mark.browser

WRITTEN = "through-line-and-facts"
PROBES = [{"id": WRITTEN, "kind": "baseline", "strategyId": WRITTEN}]


@pytest.fixture
def run(app, model):
    model.script = reader
    return PageRun.with_ports(app, probes=PROBES)


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def press_twice(locator):
    """Two presses that no double click gives away, as from a held key."""
    locator.evaluate("(button) => { button.click(); button.click(); }")


def test_what_was_typed_outlives_a_reload_a_closed_sheet_and_a_new_run(run, page):
    page.goto(run.url)
    question, sheet = page.locator("#composer textarea"), page.locator("#sheet")
    question.fill("Half a thought")
    button(page, "Edit probes").click()
    button(sheet, "Add a probe").click()
    sheet.get_by_role("textbox", name="Question").fill("Any risks?")
    page.keyboard.press("Escape")
    button(page.locator("#turn-2"), "What it loses").click()
    button(sheet, "Edit summary").click()
    sheet.get_by_label("Summary").fill("My own words.")
    button(sheet, "Continue in a tool").click()
    expect(sheet.locator(".draft-note")).to_be_visible()

    page.reload()
    expect(question).to_have_value("Half a thought")
    button(page.locator("#turn-2"), "What it loses").click()
    button(sheet, "Edit summary").click()
    expect(sheet.get_by_label("Summary")).to_have_value("My own words.")
    button(sheet, "Discard it").click()
    expect(sheet.get_by_label("Summary")).to_have_value(re.compile(SUMMARY))
    page.keyboard.press("Escape")
    button(page, "Edit probes").click()
    button(sheet, "Put them back").click()
    expect(sheet.locator(".drafts summary").last).to_contain_text("Any risks?")
    page.keyboard.press("Escape")

    question.press("Control+Enter")
    expect(page.locator("#turn-3 .card.landed")).to_have_count(1)
    page.reload()
    page.get_by_text("More", exact=True).click()
    page.get_by_label("System prompt").fill("Speak like a pirate.")
    expect(question).to_have_value("")
    page.get_by_label("Let thinking models think").uncheck()
    page.get_by_label("Compact automatically").select_option("70")
    page.get_by_role("link", name="New run").click()
    expect(page.locator(".welcome")).to_be_visible()
    assert "pirate" not in PageRun(run.server).created["systemPrompt"]
    ask_in(page, "Ahoy")
    expect(page.locator("#stats")).to_contain_text("compacts at 70%")
    expect(page.get_by_label("System prompt")).to_have_value("Speak like a pirate.")
    expect(page.get_by_label("Let thinking models think")).not_to_be_checked()


def test_quick_pins_all_count_and_a_repeated_press_acts_once(run, model, page):
    page.goto(run.url)
    turn, sheet = page.locator("#turn-2"), page.locator("#sheet")
    model.queue(Answer(status=400, error="Out of credit"))
    button(turn, f"Run {WRITTEN} again").click()
    expect(turn.locator(".card")).to_contain_text(re.compile(f"Out of credit.*{SUMMARY}", re.S))

    button(turn, "What it loses").click()
    held = []
    page.route("**/pin", lambda route: held.append(route), times=1)
    button(sheet, "9312").click()
    button(sheet, "7755").click()
    button(sheet, "Pin message").first.click()
    button(sheet, "Continue from this").dblclick()
    held[0].continue_()
    expect(page.locator(".switch")).to_have_count(1)
    assert re.search("listens on port 8471. It has.*- 9312.*- 7755", run.context_text())
    press_twice(button(page, "Undo"))
    expect(page.locator(".switch")).to_have_count(2)
    press_twice(button(turn, "Continue from this"))
    expect(page.locator(".switch")).to_have_count(3)

    button(page, "Undo").hover()
    page.mouse.down()
    run.press("/rename", title="Redrawn under the pointer")
    expect(page.locator("#stats h1")).to_have_text("Redrawn under the pointer")
    page.mouse.up()
    expect(page.locator(".switch")).to_have_count(4)

    button(turn, "+ Probe").click()
    sheet.get_by_label("Question", exact=True).fill("Which port has mailer?")
    press_twice(button(sheet, "Run probe"))
    expect(turn.locator(".card.landed")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)
    model.requests.clear()
    press_twice(button(page.locator("#turn-1"), "Regenerate"))
    expect(page.locator("#turn-1 .card.landed")).to_have_count(1)
    expect(page.locator(".turn")).to_have_count(2)
    assert len(run.get()["turns"][2]["fanout"]) == 2
    assert page.locator("#run-list li", has_text="Redrawn under the pointer").count() == 2


def test_offers_lapse_and_the_admin_reaches_an_open_page(app, model, page, new_page):
    run = PageRun(app, probes=[])
    model.queue(Answer(status=400, error="Out of credit"))
    for number in range(9):
        run.ask(f"Question {number}")
    page.goto(f"{run.url}?turn=0#turn-0")
    press_twice(button(page, "Retry"))
    expect(page.locator("#turn-9 .answer")).to_be_in_viewport()
    assert len(run.settled()["turns"]) == 10

    page.get_by_label("Answer model").fill("vllm/other")
    model.queue(Answer(status=400, error="Out of credit"))
    ask_in(page, "Who am I?")
    expect(page.locator("#carry")).to_be_visible()
    button(page, "Retry").click()
    expect(page.locator("#turn-1 .exchange .meta")).to_be_visible()
    expect(button(page, "Retry")).to_have_count(0)
    expect(button(page, "Carry the conversation over")).to_be_visible()
    ask_in(page, "Something else")
    expect(button(page, "Carry the conversation over")).to_have_count(0)
    expect(page.locator("#turn-2 .exchange .meta")).to_be_visible()

    admin, address = new_page(), page.url.replace("/runs/", "/admin/runs/run/")
    admin.goto(f"{address}/change/")
    admin.get_by_label("Title").fill("Named elsewhere")
    button(admin, "Save").click()
    expect(page.locator("#stats h1")).to_have_text("Named elsewhere")
    admin.goto(f"{address}/delete/")
    admin.get_by_role("button", name="Yes").click()
    expect(page.locator("#turns")).to_contain_text("This run was deleted")
