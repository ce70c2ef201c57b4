"""Text reads as it was written, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, Gate, ask_in

pytestmark = pytest.mark.browser


def test_a_long_fast_answer_is_whole_and_followed_while_it_streams(app, model, page):
    page.goto(ApiRun(app, probes=[]).url)
    paragraphs = [f"Paragraph {number}." for number in range(400)]
    with Gate() as gate:
        model.queue(Answer([*(f"{each}\n\n" for each in paragraphs), gate, "End."], delay=0.003))
        ask_in(page, "Count")
        expect(page.get_by_text(paragraphs[-1])).to_be_in_viewport()
        assert page.locator(".answer p").all_text_contents() == paragraphs
        assert page.locator(".settled").count() > 1
    expect(page.locator("[data-status=complete]").get_by_text("End.")).to_be_in_viewport()
