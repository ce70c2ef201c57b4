"""axe-core over the pages: light, dark, and on a phone with no sideways scroll."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, probe_of
from tests.support.server import Server
from tests.support.stored import SESSION, furnish

pytestmark = pytest.mark.browser

LOOKS = {
    "light": {"color_scheme": "light", "viewport": {"width": 1440, "height": 900}},
    "dark": {"color_scheme": "dark", "viewport": {"width": 1024, "height": 768}},
    "phone": {"color_scheme": "light", "viewport": {"width": 390, "height": 800}},
}
RICH_ANSWER = f"""# Sizing

Take **8 kW**, as [the guide](https://example.org/guide) says. Model {"X" * 90}.

```python
def load(area):  # {"watts for every square metre, " * 5}
    return area * 50, "W"
```

| Room | Windows | Radiator | Insulated | Orientation | Floor | Ceiling | Measured |
|---|---|---|---|---|---|---|---|
| Kitchen | 2 | 600 | yes | north | tiles | plaster | yesterday |
"""
_VIOLATIONS = """async (within) => {
    const dark = matchMedia("(prefers-color-scheme: dark)").matches;
    // Nothing but the colours differs in the dark.
    const only = dark ? {runOnly: ["color-contrast", "link-in-text-block"]} : {};
    const {violations} = await axe.run(within, {resultTypes: ["violations"], ...only});
    return violations.flatMap(({id, nodes}) =>
        nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
_TOO_WIDE = """() => [...document.querySelectorAll("html, #transcript, #sheet")]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => `${box.id || "the page"} scrolls sideways`)"""
# axe asks this only of a box that overflows just now, which depends on the fonts and the text.
_OUT_OF_REACH = """() => [...document.querySelectorAll("body *")]
    .filter((box) => {
        const {overflow, display} = getComputedStyle(box);
        const canScroll = /auto|scroll/.test(overflow) && display !== "inline";
        const stops = [box, ...box.querySelectorAll("*")].filter((each) => each.tabIndex >= 0);
        return canScroll && box.innerHTML.trim() && !stops.length;
    })
    .map((box) => `${box.cloneNode().outerHTML} can scroll, but not by keyboard`)"""


def problems(page, within="html"):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)  # The Content-Security-Policy would refuse a script tag.
    layout = page.evaluate(_TOO_WIDE) + page.evaluate(_OUT_OF_REACH)
    return page.evaluate(_VIOLATIONS, within) + layout


def full_run(app, model):
    """Its turns are compacted, left behind, failed and live, and one probe has failed."""
    model.script = lambda body: (
        Answer(status=400, error="No.") if probe_of(body) == "done" else "A **heat pump** of 8 kW."
    )
    run = ApiRun(app)
    calls = [("calculator", {"expression": "160 * 50"}), ("calculator", {"expression": "1/0"})]
    model.queue(Answer(reasoning="Area times load.", tool_calls=calls), RICH_ANSWER)
    run.ask("Which heat pump for 160 square metres? " * 12)
    run.ask("And for the barn?")
    run.post("continue-from", turnIndex=0, probeId="through-line-and-facts")
    model.queue(Answer(status=401, error="bad key"))
    run.ask("What does it cost?")
    run.ask("What does it cost to run?")
    return run


def views(page, run):
    """Opens each in turn, and yields its name and the part of the page that it is."""
    page.goto(run.server.url)
    yield "first screen", "html"

    page.goto(run.url)
    for state in (".compacted", ".left-behind", "[data-status=failed]", ".reasoning", ".tool"):
        expect(page.locator(state).first).to_be_visible()
    page.locator(".fold").evaluate_all("folds => folds.forEach((fold) => fold.open = true)")
    yield "run", "html"

    for opener in (
        "#show-context",
        "#turn-0 .verdict",
        "#turn-0 :text('What it loses')",
        "#turn-0 :text('+ Probe')",
        "#turn-0 .turn-tools :text('Edit')",
        "[aria-label='Edit probes']",
    ):
        page.locator(opener).first.click()
        expect(page.locator("#sheet")).to_be_visible()
        yield opener, "#sheet"
        page.keyboard.press("Escape")
    page.get_by_label("More for this run").click()
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("textbox", name="Title")).to_be_visible()
    yield "rename", "#sheet"
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Report").click()
    expect(page.locator(".tiles")).to_be_visible()
    yield "report", "html"


def test_no_view_of_a_run_has_a_violation(app, model, new_page):
    run, found = full_run(app, model), []
    for look, options in LOOKS.items():
        page = new_page(**options, reduced_motion="reduce")
        for name, part in views(page, run):
            found += [f"{look}, {name}: {problem}" for problem in problems(page, part)]
        page.close()
    assert not found, "\n".join(found)


def test_no_other_page_has_a_violation(provider, tmp_path, new_page):
    with Server(tmp_path, provider.env) as server:
        run, found = furnish(server, provider), []
        session = server.client.get(f"/explorations/id/{SESSION}").headers["location"]
        lists = ["", "?q=cart", "inferred", "saved", "exploration?q=cart", "overview", "ask"]
        tabs = ["", "/beats", "/phases", "/facts", "/diff", "/transcript?q=cart", "/compactions"]
        paths = [
            f"/runs/{run.id}/turns/2/compare",
            *(f"/explorations/{each}" for each in [*lists, "ranked?q=cart", "usage?days=all"]),
            *(session + tab for tab in [*tabs, "/overview"]),
            "/no-such-page",
        ]
        for look in ("dark", "phone"):
            page = new_page(**LOOKS[look], reduced_motion="reduce")
            for path in paths:
                page.goto(server.url + path)
                found += [f"{look}, {path}: {problem}" for problem in problems(page)]

        for kind in ("run", "turn", "card"):  # The rest of the admin's markup is Django's.
            page.goto(f"{server.url}/admin/runs/{kind}/")
            found += page.evaluate(_OUT_OF_REACH)
            page.locator("#result_list tbody th a").first.click()
            page.wait_for_url("**/change/")
            found += page.evaluate(_OUT_OF_REACH)
    assert not found, "\n".join(found)
