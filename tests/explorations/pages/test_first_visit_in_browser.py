"""The first ten minutes of someone who has Claude Code sessions, and has never run the app."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.server import Server
from tests.support.transcripts import ClaudeLog
from tests.test_accessibility import LOOKS, problems

pytestmark = pytest.mark.browser


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def test_the_start_page_leads_from_their_own_session_to_its_next_steps(provider, tmp_path, page):
    log = ClaudeLog("cart").turn("Fix the <b>cart</b>").turn("Now the tax", "Tax is **19%**.")
    for reply in log.lines[1::2]:
        reply["message"]["model"] = "claude-haiku-4-5"
        reply["message"]["usage"] = {"input_tokens": 150_000, "output_tokens": 0}
    log.write(tmp_path / ".claude/projects/shop/cart.jsonl")
    with Server(tmp_path, provider.env) as server:
        page.set_viewport_size(LOOKS["phone"]["viewport"])
        page.goto(server.url)
        row = page.locator("#newest li")
        expect(row).to_contain_text("75% full", timeout=60_000)
        expect(row).to_contain_text("$0.30")
        expect(link(row, "Compact")).to_have_attribute("href", "/explorations/sessions/1/compact")
        chat = page.get_by_role("region", name="Or start a chat")
        expect(chat).to_contain_text(re.compile("fan-out model runs probes: .*Fan-out model", re.S))
        assert problems(page) == []

        link(row, "Fix the <b>cart</b>").click()
        tabs = page.get_by_role("navigation", name="This session").get_by_role("link")
        expect(tabs).to_have_text(["Usage", "Overview", "Beats", "Transcript"])

        link(page, "Beats").click()
        page.get_by_role("button", name="Explore this context").last.click()
        page.get_by_role("button", name="Open the Run").click()
        expect(page.locator(".question")).to_have_text("Now the tax")
        expect(page.locator(".exchange .prose strong")).to_have_text("19%")
        expect(page.get_by_role("button", name="Fan out")).to_be_visible()
        expect(page.locator("#stats")).to_contain_text("nothing spent")
        assert problems(page) == []
