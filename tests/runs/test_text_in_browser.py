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
    expect(page.locator(".turn:has(.meta)").get_by_text("End.")).to_be_in_viewport()


def test_a_formula_is_typeset_while_it_streams_and_after(app, model, page):
    page.goto(ApiRun(app, probes=[]).url)
    with Gate() as gate:
        pieces = ["For $5: \\[\\begin{aligned}\\fr", "ac{a}{b}&=c\\end{aligned}\\]", gate, " Done."]
        model.queue(Answer(pieces))
        ask_in(page, "Divide")
        expect(page.locator(".answer mfrac")).to_be_visible()
    above, below = (page.locator(".turn:has(.meta) mfrac mi").nth(n) for n in (0, 1))
    assert above.bounding_box()["y"] + 5 < below.bounding_box()["y"]
    expect(page.locator(".answer mtd").first).to_have_css("text-align", "right")
    expect(page.locator(".answer")).to_contain_text("For $5:")


_STARTS_ON_THE_RIGHT = """element => {
    const text = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode();
    const leftOf = (at) => {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        return range.getBoundingClientRect().left;
    };
    return leftOf(0) > leftOf(text.length - 1);
}"""


def test_right_to_left_text_ends_on_the_left(app, model, page):
    run = ApiRun(app, probes=[])
    model.queue(Answer("## שלום!\n\nمرحبا!\n\n- פריט!\n\n> ציטוט!\n\n| שם! |\n|-|\n\nHello!"))
    run.ask("מה שלומך?")
    page.goto(run.url)
    places = ".question, #stats h1, #run-list [aria-current] span, .answer :is(h2, p, li, th)"
    *others, english = page.locator(places).all()
    assert [each.evaluate(_STARTS_ON_THE_RIGHT) for each in others] == [True] * 8
    assert not english.evaluate(_STARTS_ON_THE_RIGHT)


@pytest.mark.parametrize("key", [{"isComposing": True}, {"keyCode": 229}], ids=["chrome", "safari"])
def test_the_enter_that_confirms_a_composed_word_asks_nothing(app, page, key):
    page.goto(f"{app.url}/explorations/ask")
    question = page.get_by_role("textbox", name="Your question")
    question.fill("日本語")
    question.dispatch_event("keydown", {"key": "Enter", **key})
    assert page.locator("#answers article").count() == 0
    question.dispatch_event("keydown", {"key": "Enter"})
    expect(page.locator("#answers article")).to_have_count(1)


def test_a_pasted_question_keeps_its_indentation(app, model, page):
    run = ApiRun(app, probes=[])
    page.goto(run.url)
    ask_in(page, " \n\n    if a:\n        b()\n\n")
    expect(page.locator(".turn:has(.meta)")).to_be_visible()
    assert page.locator(".question").text_content() == "    if a:\n        b()"
    assert run.context()[1]["content"] == "    if a:\n        b()"
