"""Choosing a baseline in Chromium, against the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.comparisons import SUMMARY, reader
from tests.support.fake_provider import Answer, FakeProvider
from tests.support.runs import Gate, ask_in
from tests.support.server import Server

pytestmark = pytest.mark.browser


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_see_the_loss_pin_back_edit_copy_and_continue(run, new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(run.url)
    button(page.locator("#turn-2 [data-probe=through-line-and-facts]"), "What it loses").click()
    sheet = page.get_by_role("dialog")
    expect(sheet.locator(".literal.lost")).to_have_text(["9312", "7755"])
    button(sheet, "9312").click()
    expect(sheet.locator(".literal.pinned")).to_be_focused()
    expect(sheet.locator("[data-row=literals] summary")).to_contain_text("2 of 3")
    requests = sheet.locator("[data-row=requests]")
    requests.get_by_text("0 of 3").click()
    requests.get_by_role("button").first.click()
    expect(requests).to_contain_text("1 of 3")
    expect(requests.get_by_role("button")).to_have_count(2)  # The row stays unfolded.

    button(sheet, "Copy as handoff").click()
    button(sheet, "Copy").click()
    expect(button(sheet, "Copied")).to_be_visible()
    assert SUMMARY in page.evaluate("navigator.clipboard.readText()")

    button(sheet, "Edit summary").click()
    sheet.get_by_role("textbox", name="Summary").fill("Three services.")
    button(sheet, "Continue with this summary").click()
    expect(sheet).to_be_hidden()
    expect(page.locator(".switch")).to_contain_text("as you edited it")
    assert "Three services." in run.context_text()
    assert "9312" in run.context_text()


def test_pin_and_unpin_in_the_context_view(run, page):
    page.goto(run.url)
    button(page, "Context").click()
    page.get_by_label("Fact to pin").fill("Always in <b>euros</b>")
    button(page, "Pin fact").click()
    expect(page.locator(".fact")).to_contain_text("Always in <b>euros</b>")
    button(page, "Pin message").first.click()
    expect(page.locator("#turn-2 [data-probe=truncate]")).to_contain_text("+ 2 pinned")
    button(page, "Pinned").click()
    expect(button(page, "Pinned")).to_have_count(0)
    page.get_by_label("Unpin Always").click()
    expect(page.locator("#turn-2 [data-probe=truncate]")).not_to_contain_text("pinned")


def test_compare_through_a_reload_then_quiz_try_and_adopt(run, model, page):
    page.goto(run.url)
    page.locator("#turn-2").get_by_role("link", name="Compare baselines").click()
    with Gate() as gate:
        model.script = lambda body: Answer([gate, reader(body)])
        page.get_by_label("Budget").fill("260")
        button(page, "Compare").click()
        expect(page.locator("#progress")).to_contain_text("4 of 8")
        page.reload()
        expect(button(page, "Stop")).to_be_visible()
    expect(page.locator(".chart-point")).to_have_count(9)
    expect(button(page, "Stop")).to_be_hidden()

    button(page, "Write a quiz").click()
    expect(page.locator(".chart-point")).to_have_count(18)
    expect(page.locator("#question-1 dd").first).to_contain_text("It is")
    expect(button(page, "Stop")).to_be_hidden()

    page.get_by_label("Next question").fill("Which port has mailer?")
    page.locator("#contenders input[value='compare:ledger']").check()
    button(page, "Try").click()
    button(page.locator(".attempt[data-entry='compare:ledger']"), "Adopt with this answer").click()
    expect(page.locator("#turn-3 .answer")).to_have_text("It is 7755.")
    expect(page.locator(".switch")).to_contain_text("Continued from Ledger")
    expect(page.locator("#turn-3 .card.landed")).to_have_count(6)


def test_a_one_off_probe_and_forks_from_a_turn(run, page):
    page.goto(run.url)
    button(page.locator("#turn-1"), "+ Probe").click()
    page.get_by_role("dialog").get_by_label("Question", exact=True).fill("Which port has mailer?")
    button(page, "Run probe").click()
    expect(page.locator("#turn-1 .card").nth(6)).to_contain_text("unknown")

    button(page.locator("#turn-1"), "Edit").click()
    page.get_by_label("Edited question").fill("Which port has billing?")
    button(page, "Ask in a fork").click()
    expect(page.locator("#turn-1 .answer")).to_have_text("It is 8471.")
    assert len(run.get()["turns"]) == 3

    page.goto(run.url)
    button(page.locator("#turn-0"), "Regenerate").click()
    expect(page.locator("#turns > .note a")).to_have_attribute("href", re.compile(run.id))
    expect(page.locator(".turn")).to_have_count(1)


def test_edit_probes_before_a_run_then_outgrow_the_window(page, tmp_path):
    with FakeProvider(window=2000) as model, Server(tmp_path, model.env) as server:
        page.goto(server.url)
        button(page, "Edit probes").click()
        page.get_by_label("Run Open loops").uncheck()
        button(page, "Remove Is this done?").click()
        expect(page.locator(".drafts > li")).to_have_count(5)
        button(page, "Add a probe").click()
        added = page.locator(".drafts details[open]")
        added.get_by_label("What it does").select_option("ledger")
        added.get_by_label("Budget").fill("many")
        button(page, "Save and use").click()
        expect(page.get_by_role("alert")).to_contain_text("Probe 6: The budget must be")
        added.get_by_label("Budget").fill("1,000")
        button(page, "Move New probe up").click()
        expect(button(page, "Move ledger up")).to_be_focused()
        page.get_by_label("Name of the set").fill("Lean")
        button(page, "Save and use").click()
        expect(page.locator("#probe-set select")).to_have_value("Lean")

        page.get_by_text("More", exact=True).click()
        page.get_by_label("Compact automatically").select_option("50")
        ask_in(page, "A long question. " * 300)
        expect(page.locator(".switch")).to_contain_text("Compacted automatically")
        labels = ["Title", "What are we trying to do?", "Through-line and facts", "Ledger"]
        expect(page.locator(".card h3")).to_have_text([*labels, "Truncate"])
        button(page, "Undo").click()
        expect(page.locator(".switch")).to_have_count(2)
        page.get_by_text("More", exact=True).click()
        page.get_by_label("Compact automatically").select_option("0")
        expect(page.locator("#stats")).not_to_contain_text("compacts at")

        model.queue(Answer(status=400, error="context_length_exceeded"))
        ask_in(page, "And now?")
        button(page, "Continue from Ledger").click()
        expect(page.locator(".way-in")).to_have_count(0)
        button(page, "Retry").click()
        expect(page.locator("#turn-2 .card.landed")).to_have_count(5)

        button(page, "Edit probes").click()
        expect(page.get_by_label("Run Open loops")).not_to_be_checked()
        page.once("dialog", lambda dialog: dialog.accept())
        button(page, "Delete set").click()
        expect(page.locator("#probe-set select")).to_have_value("Standard")
