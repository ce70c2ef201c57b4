"""An answer of up to 20,000 tokens at 200 a second, watched in Chromium.

The rows of a checkout named by `--beside` follow this one's.
"""

import time

import psutil
from playwright.sync_api import sync_playwright

from tests.benchmarks.rig import commands, instant_app, streaming
from tests.support.browser import launch
from tests.support.runs import ApiRun

# Counted in the page: Playwright's own frame events would pile up while Python reads the answer.
_WATCH = """() => {
    window.received = 0;
    document.addEventListener("htmx:wsAfterMessage", ({detail: {message}}) => {
        window.received += new Blob([message]).size;
        if (message.includes("END")) window.endedAt ??= Date.now();
    });
}"""


def cpu_seconds(server):
    """The server's, with that of the processes that render for it."""
    parent = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (parent, *parent.children()))


def measure(server, browser, tokens):
    run, page = ApiRun(server, probes=[]), browser.new_page()
    page.goto(run.url)
    page.evaluate(_WATCH)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})  # CPU time, not the clock's.
    cpu, began = cpu_seconds(server), time.time()
    ended = [time.time() for e in run.events(streaming(tokens, 200)) if e["type"] == "delta"][-1]
    page.wait_for_selector(".turn:has(.meta)")
    sent = page.evaluate("window.received")
    lag = page.evaluate("window.endedAt") - ended * 1000
    busy = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    print(
        f"| {tokens:,} | {tokens / (ended - began):.0f} | {lag:.0f} ms | {sent / 1e6:.2f} MB "
        f"| {cpu_seconds(server) - cpu:.1f} s | {busy['TaskDuration']:.1f} s |"
    )
    page.close()


def main():
    compared = commands(__doc__)
    print("| Tokens | A second | The page's lag at the end | Sent | Server CPU | Page busy |")
    print("|---|---|---|---|---|---|")
    for command in compared:
        with instant_app(command) as server, sync_playwright() as playwright:
            browser = launch(playwright)
            for tokens in (5_000, 20_000):
                measure(server, browser, tokens)


if __name__ == "__main__":
    main()
