"""The reader's place, as files grow under an open page and as they come back to a list."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.server import Server
from tests.support.transcripts import ClaudeLog, tool_use

pytestmark = pytest.mark.browser


def old_log(number):
    at = datetime.now(UTC) - timedelta(hours=number + 1)
    return ClaudeLog(f"old-{number}", cwd=f"/srv/{'jam' if number else 'api'}", at=at)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("place")
    for number in range(50):
        old_log(number).turn(f"Task {number}.").write(home / f"logs/{number}.jsonl")
    server = Server(home)
    server.run("sessions", "sync", "--sessions-dir", home / "logs", check=True)
    with server:
        yield server
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def listing(site, page):
    page.goto(f"{site.url}/explorations/")
    expect(page.locator("#sync")).to_contain_text("Synced", timeout=60_000)
    return page


def press(page, key, *, to):
    with page.expect_navigation(url=re.compile(to)):
        page.keyboard.press(key)


def poll_now(page):
    page.evaluate("document.dispatchEvent(new Event('sessions-changed'))")


def top_of(locator):
    return pytest.approx(locator.bounding_box()["y"], abs=1)


def test_a_session_is_followed_without_moving_the_reader(site, listing):
    page, log, path = listing, ClaudeLog("live", cwd="/srv/live"), site.home / "logs/live.jsonl"
    for number in range(12):
        log.user(f"Step {number}").reply(tool_use(f"c{number}", file_path="a.py"))
        log.result(f"c{number}", "a line\n" * 100).reply("Done.")
    log.write(path)
    poll_now(page)
    page.locator(".session-row", has_text="Step 0").get_by_text("Transcript").dispatch_event(
        "click"
    )
    page.get_by_label("Search this session").fill("half typed")
    page.locator("#beat-6 .work > summary").click()
    box = page.locator("#beat-6 .work .plain").last
    box.evaluate("box => (box.scrollIntoView({block: 'center'}), box.scrollTop = 200)")
    top = top_of(box)

    log.turn("Now the tax", "Tax is 19%.").write(path)

    expect(page.locator("#beat-13")).to_contain_text("Tax is 19%.")
    assert (box.bounding_box()["y"], box.evaluate("box => box.scrollTop")) == (top, 200)
    expect(page.locator("#beat-6 .work > summary")).to_be_focused()
    expect(page.get_by_label("Search this session")).to_have_value("half typed")
    page.locator("#beat-13").get_by_role("button", name="Explore").click()
    expect(page.get_by_role("button", name="Open the Run")).to_be_visible()
    page.keyboard.press("Escape")

    press(page, "u", to=r"/\d+$")
    expect(page.locator(".map-head h3")).to_have_text("Call 25")
    expect(page.locator(".lead-action .spinner")).to_have_count(0)
    with page.expect_request(re.compile("/outlook")):
        log.turn("And the receipt").write(path)
        poll_now(page)
    expect(page.locator(".map-head h3")).to_have_text("Call 26")

    page.route("**/follow", lambda route: route.abort())
    poll_now(page)
    expect(page.get_by_text("Not following")).to_be_visible()
    expect(page.get_by_text("Following", exact=True)).to_be_hidden()


def test_a_long_list_keeps_its_place_through_q_and_through_a_change(site, listing):
    page, row = listing, listing.locator(".session-row", has_text="Task 45.")
    page.locator("#more").scroll_into_view_if_needed()
    row.focus()
    press(page, "Enter", to=r"/sessions/\d+$")
    press(page, "q", to="/explorations/$")
    expect(page.locator(".selected")).to_contain_text("Task 45.")
    expect(row).to_be_in_viewport()
    top = top_of(row)

    ClaudeLog("new", cwd="/srv/new").turn("Just begun").write(site.home / "logs/new.jsonl")
    poll_now(page)

    expect(page.locator(".session-row").first).to_contain_text("Just begun")
    assert row.bounding_box()["y"] == top
    expect(page.locator(".selected")).to_contain_text("Task 45.")


def test_the_keys_work_from_a_dropdown(listing):
    page, project = listing, listing.get_by_label("Project")
    project.focus()
    project.select_option("/srv/api")
    expect(page.locator(".session-row")).to_have_count(1)

    page.keyboard.press("j")
    expect(project).to_have_value("/srv/api")
    expect(page.locator(".session-row")).to_be_focused()
    project.focus()
    page.keyboard.press("Escape")
    expect(project).not_to_be_focused()
    project.focus()
    page.keyboard.press("/")
    expect(page.get_by_label("Search all sessions")).to_be_focused()


def test_q_goes_back_through_a_search_of_one_session(listing):
    page = listing
    page.get_by_role("link", name="Task 3.").click()
    page.get_by_label("Search this session").fill("done")
    press(page, "Enter", to="session=")
    press(page, "Enter", to="/transcript")

    press(page, "q", to=r"session=\d+&q=done")
    press(page, "q", to=r"/sessions/\d+$")
    press(page, "q", to="/explorations/$")
    expect(page.locator(".selected")).to_contain_text("Task 3.")
