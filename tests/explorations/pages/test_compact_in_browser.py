import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.coding_tools import TOOLS
from tests.support.comparisons import PageRun
from tests.support.fake_provider import Answer, FakeProvider
from tests.support.handover import LAST_ANSWER, NEEDLE, RULE, long_log, sent
from tests.support.runs import Gate, wait_until
from tests.support.server import Server
from tests.test_accessibility import LOOKS, problems

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def scripted():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(scripted, tmp_path_factory):
    home = tmp_path_factory.mktemp("compact")
    for name in ("shop", ".codex", ".pi/agent"):
        (home / name).mkdir(parents=True)
    long_log(home / "shop").write(home / ".claude/projects/shop/first.jsonl")
    with Server(home, scripted.env, ["browse"]) as server:
        yield server
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def screen(site, new_page):
    """After the first of two clicks, on a draft that no other test has touched."""
    for draft in site.data_dir.glob("drafts/*"):
        draft.unlink()
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{site.url}/explorations/")
    row = page.locator(".session-row").filter(has_not_text="Continued").filter(has_text="shop")
    row.get_by_role("link", name="Compact", exact=True).click(timeout=60_000)
    expect(page.get_by_role("radio", name="Truncate")).to_be_visible()
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def card(page, strategy):
    return page.locator(f"[data-strategy={strategy}]")


def test_the_second_click_gives_the_command_and_a_double_click_writes_once(screen, site):
    button(screen, "Continue in Codex").dblclick()
    button(screen, "Copy").click()
    expect(button(screen, "Copied")).to_be_visible()
    [path] = site.home.glob(".codex/sessions/**/*.jsonl")
    command = screen.evaluate("navigator.clipboard.readText()")
    assert command == f"cd {site.home / 'shop'} && codex resume {path.stem[-36:]}"


def test_edits_and_pins_outlive_the_slider_and_a_reload(screen):
    editor = screen.get_by_role("textbox", name="What the agent will read")
    editor.fill("Only this.")
    screen.get_by_role("slider").fill("0")  # before the edit is due to be saved
    expect(card(screen, "ledger")).to_contain_text("edited")
    expect(screen.locator("output")).to_have_text("500")
    rules = screen.locator("#score [data-row=rules]")
    rules.get_by_text("0 of 1").click()
    rules.get_by_role("button", name=RULE).click()
    expect(rules).to_contain_text("1 of 1")

    screen.reload()
    expect(editor).to_have_value("Only this.")
    expect(screen.get_by_role("slider")).to_have_value("0")
    expect(screen.get_by_role("list", name="Pinned")).to_contain_text(RULE)
    screen.get_by_role("radio", name="Recent").check()
    expect(screen.locator("#outcome")).to_contain_text("Recent")
    screen.get_by_role("radio", name="Ledger").check()
    expect(editor).to_have_value("Only this.")
    screen.once("dialog", lambda question: question.accept())
    button(screen, "Discard edits").click()
    expect(editor).not_to_have_value("Only this.")
    editor.fill("")  # An emptied text is no edit to keep, and must not block the way.
    screen.get_by_role("radio", name="Truncate").check()
    expect(screen.locator("#outcome")).to_contain_text("Truncate")


def test_text_that_another_tab_kept_from_being_saved_is_offered_again(screen):
    editor = screen.get_by_role("textbox", name="What the agent will read")
    other = screen.context.new_page()
    other.goto(screen.url)
    other.get_by_label("Fact to pin").fill("From the other tab.")
    button(other, "Pin").click()
    expect(other.get_by_label("Fact to pin")).to_have_value("")
    editor.fill("Typed in a stale tab.")
    expect(screen.get_by_role("alert")).to_contain_text("another tab")
    screen.once("dialog", lambda question: question.accept())
    screen.reload()
    button(screen, "Put them back").click()
    expect(card(screen, "ledger")).to_contain_text("edited")
    expect(editor).to_have_value("Typed in a stale tab.")


def test_continuing_here_takes_what_was_just_typed(screen):
    screen.get_by_role("textbox", name="What the agent will read").fill("Typed a moment ago.")
    button(screen, "Continue here").click()
    screen.wait_for_url("**/runs/*")
    button(screen, "Context").click()
    expect(screen.get_by_role("dialog")).to_contain_text("Typed a moment ago.")


def test_a_model_writes_only_when_asked_and_never_over_an_edit(screen, scripted):
    written, before = card(screen, "through-line-and-facts"), len(scripted.requests)
    screen.get_by_text("Have a model write it").click()
    scripted.queue(Answer(status=401, error="bad key"), "The total was rounded twice.")
    button(written, "Write it…").click()
    expect(screen.get_by_role("dialog")).to_contain_text("Estimate: about")
    assert len(scripted.requests) == before
    button(screen, "Write").click()
    expect(screen.get_by_role("alert")).to_contain_text("bad key")

    button(written, "Write it…").click()
    button(screen, "Write").click()
    written.get_by_role("radio").check()
    expect(screen.locator("#outcome")).to_contain_text("Through-line")
    screen.get_by_role("slider").fill("1")
    screen.reload()
    editor = screen.locator("#editor")
    expect(editor).to_have_value(re.compile("rounded twice"))

    def write_again(answer):
        scripted.queue(answer)
        button(written, "Write again…").click()
        button(screen, "Write").click()

    write_again("A second text.")
    expect(editor).to_have_value(re.compile("A second text"))
    with Gate() as gate:
        write_again(Answer([gate, "A third text."]))
        expect(button(written, "Stop")).to_be_visible()
        editor.fill("Typed meanwhile.")
    expect(written).to_contain_text("new text")
    screen.reload()
    expect(editor).to_have_value("Typed meanwhile.")
    screen.once("dialog", lambda question: question.accept())
    button(screen, "Use the new text").click()
    expect(editor).to_have_value(re.compile("A third text"))


def test_a_run_s_baseline_goes_on_in_a_tool_as_edited(site, page):
    run, drafts = PageRun(site), set(site.data_dir.glob("drafts/*"))
    run.ask("Which port?")
    page.goto(run.url)
    button(page.locator("[data-probe=through-line-and-facts]"), "In a tool…").click()
    page.get_by_role("textbox", name="Summary").fill("Port 8471, as edited.")
    page.get_by_label("Folder").fill(str(site.home))
    assert not problems(page, "#sheet")
    button(page, "Continue in pi").click()
    expect(page.locator("#command")).to_contain_text("pi --session")
    [path] = site.home.glob(".pi/agent/sessions/*/*.jsonl")
    assert "as edited" in path.read_text() and "helpful assistant" not in path.read_text()

    run.press("/pin", fact="Never port 80.")
    page.reload()
    button(page.locator("[data-probe=truncate]"), "In a tool…").click()
    page.get_by_role("link", name="compact the live context at a budget").click()
    page.get_by_text("Have a model write it").click()
    button(card(page, "through-line-and-facts"), "Write it…").click()
    button(page, "Write").click()
    [overhead] = wait_until(lambda: run.get()["turns"][0].get("overheads"))
    assert overhead["purpose"] == "summary for a coding tool" and overhead["promptTokens"] > 0
    page.get_by_role("radio", name="Recent").check()
    page.get_by_label("Folder").fill(str(site.home))
    button(page, "Continue in pi").click()
    expect(page.locator("#command")).to_contain_text("pi --session")
    [second] = set(site.home.glob(".pi/agent/sessions/*/*.jsonl")) - {path}
    assert "Which port?" in second.read_text() and "Never port 80." in second.read_text()
    run.press("/delete")
    assert set(site.data_dir.glob("drafts/*")) == drafts


def test_it_has_no_violation(screen):
    screen.get_by_role("radio", name="Truncate").check()
    expect(screen.locator("#outcome")).to_contain_text("Truncate")
    screen.locator("main details").evaluate_all("all => all.forEach((each) => each.open = true)")
    found = []
    for look, options in LOOKS.items():
        screen.set_viewport_size(options["viewport"])
        screen.emulate_media(color_scheme=options["color_scheme"])
        found += [f"{look}: {problem}" for problem in problems(screen)]
    button(screen, "Continue in Claude Code").click()
    expect(screen.locator("#command")).to_be_visible()
    assert not found + problems(screen, "#sheet")


@pytest.mark.coding_tool
@pytest.mark.slow
def test_the_real_claude_code_resumes_by_the_command(screen, site, scripted, coding_tool):
    coding_tool("claude-code")  # It installs the tool, or skips where that cannot be cut off.
    button(screen, "Continue in Claude Code").click()
    _, folder, _, program, *arguments = shlex.split(screen.locator("#command").inner_text())
    claude = TOOLS["claude-code"](site.home, site.home / folder, scripted)
    assert program == claude.program
    request = sent(claude.ask("What is left?", options=arguments))
    assert RULE in request and LAST_ANSWER in request and NEEDLE not in request
