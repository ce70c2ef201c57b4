import re

import pytest
from playwright.sync_api import expect

from tests.support.server import Server
from tests.support.usage import BilledLog, wasteful_log
from tests.test_accessibility import LOOKS, problems

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("usage")
    wasteful_log("cart").use("Bash", "word " * 900, command=HOSTILE).reply("Done.").write(
        home / "logs/cart.jsonl"
    )
    BilledLog("small", cwd="/home/ada/blog").turn("Hello").write(home / "logs/small.jsonl")
    with Server(home) as server:
        server.run("sessions", "sync", "--sessions-dir", home / "logs", check=True)
        yield server
        assert "Traceback" not in server.output, server.output


def open_tab(site, page):
    page.goto(f"{site.url}/explorations/id/claude-code:cart")
    expect(page.get_by_label("In short")).to_contain_text("pays back")
    page.locator("#what-if").scroll_into_view_if_needed()
    expect(page.locator("#what-if")).to_contain_text("would have made 1 compaction")


def test_the_tab_leads_from_three_sentences_down_to_a_message(site, page):
    open_tab(site, page)
    lead = page.get_by_label("In short")
    expect(lead).to_contain_text(re.compile("session cost.*context holds.*cache broke once", re.S))
    expect(lead.get_by_role("link", name="Compact")).to_have_attribute(
        "href", re.compile("compact$")
    )
    page.get_by_label("Compact at this many tokens").fill("900,000")
    page.keyboard.press("Enter")
    expect(page.locator("#what-if")).to_contain_text("would have changed nothing")

    level, parts = page.get_by_label("Level of the map"), page.get_by_label("Parts, the largest")
    page.locator(".treemap-wide .tile-inner[title^=Bash]").first.click()
    expect(level).to_have_text("Call 21 › Tool results › Bash")
    expect(parts).to_contain_text(HOSTILE)
    page.get_by_role("spinbutton", name="Beat").fill("1")
    page.keyboard.press("Enter")
    expect(level).to_have_text("Call 4")
    for name in ("Tool results", "Read", "cart.py"):
        parts.get_by_role("link", name=name, exact=True).press("Enter")
        expect(level.get_by_role("heading")).to_have_text(name)
    expect(page.locator("#what-if")).to_contain_text("changed nothing")  # No page was loaded.
    parts.get_by_role("link", name="Message 5").click()
    expect(page.locator("[data-hit]:visible")).to_contain_text("def cart_1(")


def test_usage_across_sessions_follows_its_filters(site, page):
    page.goto(f"{site.url}/explorations/usage")
    totals = page.get_by_role("group", name="Totals by")
    expect(totals).to_contain_text("/home/ada/blog")
    page.get_by_text("By model", exact=True).click()
    expect(totals).to_contain_text("claude-sonnet-4-5")
    page.get_by_label("Project", exact=True).select_option(label="blog")
    expect(page.get_by_role("link", name="Fix the cart")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "claude-sonnet-4-5,1," in download.value.path().read_text("utf-8")


def test_axe_finds_nothing_in_a_full_tab_or_the_totals(site, new_page):
    found = []
    for look in ("dark", "phone"):
        open_tab(site, page := new_page(**LOOKS[look], reduced_motion="reduce"))
        page.get_by_text("Each break").click()
        found += [f"{look}, tab: {problem}" for problem in problems(page)]
    page.goto(f"{site.url}/explorations/usage")
    found += [f"totals: {problem}" for problem in problems(page)]
    assert not found, "\n".join(found)
