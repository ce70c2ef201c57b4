import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.fake_provider import FakeProvider
from tests.support.server import Server
from tests.support.transcripts import ClaudeLog, CodexLog, tool_use

pytestmark = pytest.mark.browser

HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script> trojan'


@pytest.fixture(scope="module")
def scripted():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(scripted, tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    (project := home / "shop").mkdir()

    def log(name, days):
        return ClaudeLog(name, cwd=str(project), at=datetime.now(UTC) - timedelta(days=days))

    cart = log("cart", 1).user("Fix the cart").reply(tool_use("a", file_path="cart.py"))
    cart.result("a", "def cart_total(): ...\n" * 300 + "zebra").reply("Rounded in cart_total.")
    cart.turn("Now the tax", "Tax is 19%.").turn("And the receipt").write(home / "logs/a.jsonl")
    log("login", 2).turn("Mend the login").write(home / "logs/b.jsonl")
    log("ancient", 90).turn("Ancient history").write(home / "logs/c.jsonl")
    (home / "logs/notes.jsonl").write_text("not a transcript\n")
    args = ["browse", "--sessions-dir", str(home / "logs")]
    with Server(home, scripted.env, args) as server:
        yield server
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def listing(site, page):
    page.goto(f"{site.url}/explorations/")
    expect(page.locator("#sync")).to_contain_text("Synced", timeout=60_000)
    expect(page.get_by_role("link", name="Mend the login")).to_be_visible()
    page.goto(f"{site.url}/explorations/?tool=claude-code&project={site.home / 'shop'}")
    return page


def press(page, key, *, to):
    with page.expect_navigation(url=re.compile(to)):
        page.keyboard.press(key)


def test_the_keys(listing):
    page, selected = listing, listing.locator(".selected")
    expect(selected).to_contain_text("Fix the cart")
    page.keyboard.press("j")
    expect(selected).to_contain_text("Mend the login")
    press(page, "Enter", to=r"/sessions/\d+$")
    expect(page.get_by_role("group", name="The context at each call")).to_be_visible()
    press(page, "q", to="tool=claude-code")
    expect(selected).to_contain_text("Mend the login")

    page.keyboard.press("k")
    press(page, "b", to="/beats$")
    page.keyboard.press("j")
    press(page, "v", to="#beat-2$")
    expect(selected).to_contain_text("Tax is 19%")
    expect(page.get_by_text("def cart_total")).to_be_hidden()
    page.keyboard.press("t")
    expect(page.get_by_text("def cart_total")).to_be_visible()
    press(page, "q", to="tool=claude-code")

    expect(page.get_by_text("Ancient history")).to_have_count(0)
    page.keyboard.press("4")
    expect(page.get_by_text("Ancient history")).to_be_visible()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    page.keyboard.press("q")
    expect(page.get_by_role("dialog", name="Keys")).to_be_hidden()

    page.keyboard.press("/")
    page.keyboard.type("zebra")
    expect(page.locator(".selected mark")).to_have_text("zebra")
    page.keyboard.press("Enter")
    press(page, "Enter", to="q=zebra$")
    expect(page.locator("#beat-1 mark")).to_be_in_viewport()
    press(page, "q", to=r"explorations/\?q=zebra")
    press(page, "q", to=r"explorations/\?project=")


def test_what_the_sync_skipped_is_counted_and_listed(listing):
    listing.get_by_role("button", name=re.compile("Skipped 1 file")).click()
    expect(listing.locator("#sheet")).to_contain_text("notes.jsonl")


def test_explore_a_beat_then_fan_out_continue_and_chat_on(listing, scripted):
    page = listing
    scripted.reset()
    scripted.script = lambda body: "The cart was rounded."
    press(page, "b", to="/beats$")
    page.keyboard.press("j")
    page.keyboard.press("e")
    page.get_by_label("Model", exact=True).fill("nonsense")
    page.get_by_role("button", name="Open the Run").click()
    expect(page.get_by_role("alert")).to_contain_text("provider/model")
    page.get_by_label("Model", exact=True).fill("ollama/scripted")
    page.get_by_role("button", name="Open the Run").click()

    expect(page.get_by_role("link", name="Fix the cart, beat 2")).to_be_visible()
    expect(page.get_by_label("Answer model")).to_have_value("ollama/scripted")
    assert scripted.requests == []
    page.get_by_role("button", name="Fan out").click()
    baseline = page.locator(".card.baseline", has_text="The cart was rounded.").first
    baseline.get_by_role("button", name="Continue from this").click()
    expect(baseline).to_contain_text("Continuing from this")
    probed = json.dumps(scripted.requests[0])
    assert "Tax is 19%" in probed
    assert "receipt" not in probed

    scripted.script = lambda body: "Carrying on."
    page.get_by_label("Question", exact=True).fill("What next?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator(".answer")).to_contain_text("Carrying on.")
    asked = next(text for text in map(json.dumps, scripted.requests) if "What next?" in text)
    assert "The cart was rounded." in asked
    assert "def cart_total" not in asked


def test_a_search_is_named_given_a_member_and_opened_as_a_run(listing, site):
    page = listing
    CodexLog("codex", cwd="/srv/other").turn("Benchmark the receipts").write(
        site.home / "logs/d.jsonl"
    )
    page.get_by_role("button", name="Sync").click()
    expect(page.locator("#tool-filter")).to_contain_text("Codex CLI")
    page.get_by_label("Search all sessions").fill("login")
    page.get_by_role("link", name="Open as an Exploration").click()
    page.get_by_role("button", name="Name and save").click()
    page.get_by_label("Name").fill("Sign-in work")
    page.keyboard.press("Enter")
    page.get_by_label("Add a session").fill("benchmark")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".session-row")).to_have_count(2)

    manifest = json.loads((site.home / "shop/.umwelten/explorations/sign-in-work.json").read_text())
    assert [member["source"] for member in manifest["members"]] == ["claude-code", "codex"]
    page.get_by_role("button", name="Open as a Run").click()
    page.get_by_role("button", name="Open the Run").click()
    page.get_by_role("button", name="Read them").click()
    expect(page.locator("#sheet")).to_contain_text("Mend the login")
    expect(page.locator("#sheet")).to_contain_text("Benchmark the receipts")


def test_hostile_markup_stays_text(listing, site, tmp_path):
    page = listing
    links = "[a](javascript:window.hacked=1) ![b](/leak.png)"
    log = ClaudeLog(HOSTILE, cwd=f"/{HOSTILE}", branch=HOSTILE).user(HOSTILE)
    log.reply(tool_use("a", name=HOSTILE, file_path=HOSTILE)).result("a", HOSTILE)
    log.reply(f"{HOSTILE}\n\n{links}").compact(HOSTILE).turn(HOSTILE, f"{HOSTILE}\n\n{links}")

    def is_inert():
        expect(page.locator("main")).to_contain_text("<script>window.hacked=1</script>")
        assert page.locator("body :is(script, img[src=x], [onerror], [src*=leak])").count() == 0
        assert page.locator("a[href^=javascript]").count() == 0
        assert page.evaluate("window.hacked") is None

    with page.expect_navigation():
        page.locator("#upload input").set_input_files(log.write(tmp_path / "hostile.jsonl"))
    is_inert()
    for key, tab in (("c", "compactions"), ("b", "beats"), ("v", "transcript")):
        press(page, key, to=tab)
        is_inert()
    page.goto(f"{site.url}/explorations/")
    is_inert()
    page.get_by_label("Search all sessions").fill("<script>window.hacked")
    expect(page.locator(".snippet mark").first).to_have_text("<script>window.hacked")
    is_inert()
    page.locator(".snippet").first.click()
    expect(page.locator("[data-hit] mark").first).to_have_text("<script>window.hacked")
    is_inert()


def test_no_page_overflows_a_phone(listing, site):
    page = listing
    session = page.get_by_role("link", name="Fix the cart").get_attribute("href")
    page.set_viewport_size({"width": 390, "height": 800})
    views = ["", "?q=cart", "inferred", "saved", "exploration?q=cart"]
    tabs = ["", "/beats", "/transcript?at=2&q=zebra"]
    for path in [*(f"/explorations/{view}" for view in views), *(session + tab for tab in tabs)]:
        page.goto(site.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
