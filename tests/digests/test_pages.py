"""The pages, in Chromium against a real server."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.digests import FACTS, cart_log, script
from tests.support.fake_provider import Answer, FakeProvider
from tests.support.runs import wait_until
from tests.support.server import Server

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("digests")
    (home / "CLAUDE.md").write_text("- Prices are stored as integer cents.\n")
    for name in ("failing", "paid", "stopped", "newest"):
        cart_log(name, cwd=str(home)).write(home / ".claude" / "projects" / "p" / f"{name}.jsonl")
    with FakeProvider() as provider:
        server = Server(home, provider.env | {"OPENAI_API_KEY": "test-key"})
        server.run("sessions", "sync", check=True)
        with server:
            yield server, provider
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def visit(site, page):
    server, provider = site
    provider.reset()
    provider.script = script()
    return lambda path: page.goto(f"{server.url}/explorations/{path}")


def test_d_digests_a_row_and_the_tabs_show_the_result(site, page, visit):
    gate = threading.Event()
    hostile = {"text": "<img src=x onerror=alert(1)> is deployed nightly", "beat": 3}
    site[1].script = script(
        phases=Answer(['{"phases": ', gate, '[{"firstBeat": 1, "name": "All"}]}']),
        facts={"facts": [*FACTS, hostile]},
    )
    visit("")
    page.keyboard.press("D")
    expect(page.locator(".stages .current")).to_have_text("phases")
    page.reload()
    expect(page.locator(".digesting")).to_contain_text("characters written")
    gate.set()
    expect(page.locator(".digest-summary")).to_contain_text("rounded twice")

    page.get_by_label("Digest state").select_option("digested")
    expect(page.locator(".session-row")).to_have_count(1)
    page.locator(".item-title").click()
    expect(page.get_by_label("Digest", exact=True)).to_contain_text("Round money once")
    page.get_by_role("link", name="Phases").click()
    expect(page.locator(".claim-place")).to_have_text("Beats 1–3")
    page.get_by_role("link", name="Diff").click()
    expect(page.get_by_label("Known")).to_contain_text("integer cents")
    expect(page.get_by_label("New")).to_contain_text(f"{hostile['text']} not found in the beat")
    expect(page.locator("#new-facts")).to_have_text(f"- {FACTS[1]['text']}")
    page.get_by_role("link", name="Facts").click()
    page.get_by_role("link", name="Beat 2").click()
    expect(page.locator("#beat-2.selected")).to_contain_text("pytest")

    visit("overview")
    expect(page.get_by_label("Outcomes, as a model judged them")).to_contain_text("succeeded")
    page.get_by_role("link", name="python", exact=True).click()
    page.get_by_label("Search the digests").fill("rounding")
    expect(page.get_by_label("Why it ranked").first).to_contain_text("+7 partial tag “rounding”")


def test_a_failure_is_shown_and_a_paid_model_waits_for_consent(site, page, visit):
    provider = site[1]
    provider.queue(Answer(status=400, error="not today"))
    visit("id/claude-code:paid")
    page.keyboard.press("D")
    expect(page.get_by_role("alert")).to_contain_text("not today")

    page.get_by_role("button", name="Try again").click()
    page.locator("#sheet").get_by_label("Model").fill("openai/gpt-4o")
    page.keyboard.press("Enter")
    expect(page.locator("#sheet")).to_contain_text("will leave this machine")
    expect(page.locator("#sheet")).to_contain_text("about $0.0")
    assert len(provider.requests) == 1
    page.get_by_role("button", name="Send and digest").click()
    expect(page.get_by_label("Digest", exact=True)).to_contain_text("openai/gpt-4o")


def test_stop_ends_the_request(site, page, visit):
    site[1].queue(Answer("{", stall=True))
    visit("id/claude-code:stopped")
    page.keyboard.press("D")
    expect(page.locator(".digesting")).to_contain_text("characters written")

    page.get_by_role("button", name="Stop").click()

    expect(page.locator(".digesting")).to_have_count(0)
    page.goto(f"{page.url}/facts")
    expect(page.get_by_role("heading", name="Not digested yet")).to_be_visible()
    wait_until(lambda: site[1].closed_early)


def test_ask_streams_an_answer_whose_citations_are_links(site, page, visit):
    provider, gate = site[1], threading.Event()
    provider.queue(Answer(["Prices are integer cents [1]. ", gate, "<b>So</b> `a [1]` [9]."]))
    visit("id/claude-code:stopped")
    page.get_by_role("link", name="Ask").click()
    question = page.get_by_label("Your question")
    question.fill("kubernetes")
    page.get_by_label("Over").select_option("")
    question.press("Enter")
    expect(page.locator("article")).to_contain_text("Found nothing")

    question.fill("How are prices stored?")
    page.get_by_label("Over").select_option(index=1)
    page.get_by_label("Model").fill("openai/gpt-4o")
    question.press("Enter")
    expect(page.locator("article").first).to_contain_text("will leave this machine")
    assert provider.requests == []
    page.get_by_role("button", name="Send and ask").click()
    expect(page.locator("a.cite")).to_have_text("[1]")
    gate.set()
    expect(page.locator("article").first).to_contain_text("cites [9], but there is no such source")
    expect(page.locator("article .prose").first).to_contain_text("<b>So</b>")
    page.locator("a.cite").click()
    expect(page.locator("#beat-1.selected")).to_contain_text("integer cents")

    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator("article")).to_contain_text(["Prices are integer", "Found nothing"])


def test_stopping_an_answer_ends_its_request_and_keeps_its_words(site, page, visit):
    provider = site[1]
    provider.queue(Answer("Prices", stall=True))
    visit("ask")
    page.get_by_label("Your question").fill("How are prices stored?")
    page.keyboard.press("Enter")
    expect(page.locator("article .prose")).to_have_text("Prices")

    page.get_by_role("button", name="Stop").click()

    expect(page.locator("article")).to_contain_text("Stopped")
    expect(page.locator("article .prose")).to_have_text("Prices")
    wait_until(lambda: provider.closed_early)


def test_an_answer_that_a_reload_cuts_off_keeps_its_words(site, page, visit):
    site[1].queue(Answer("Prices", stall=True))
    visit("ask")
    page.get_by_label("Your question").fill("How are prices stored?")
    page.keyboard.press("Enter")
    expect(page.locator("article .prose")).to_have_text("Prices")

    page.reload()

    expect(page.locator("article .prose")).to_have_text("Prices")
    expect(page.locator("article")).to_contain_text("was cut off")


def test_a_failed_stage_is_not_called_empty(site, page, visit):
    site[1].script = script(facts="I cannot.")
    visit("id/claude-code:failing")
    page.goto(f"{page.url}/facts")
    page.get_by_role("button", name="Digest this session").click()

    expect(page.locator(".panel.empty")).to_contain_text("The facts stage failed")
    page.get_by_role("link", name="Diff").click()
    expect(page.get_by_role("region", name="New")).to_contain_text("The facts stage failed")
