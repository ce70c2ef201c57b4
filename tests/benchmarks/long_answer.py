"""An answer of up to 20,000 tokens at 200 a second, watched in Chromium."""

import time

from playwright.sync_api import sync_playwright

from tests.benchmarks.rig import cpu_seconds, instant_app, streaming
from tests.support.browser import launch
from tests.support.runs import ApiRun

# When the last words are on the page, by the clock that Python shares.
_WATCH = """() => new MutationObserver((changes) => {
    const ended = (node) => node.textContent.includes("THE-END");
    if (changes.some((change) => [...change.addedNodes].some(ended))) window.endedAt ??= Date.now();
}).observe(document.getElementById("turns"), {childList: true, subtree: true})"""


def measure(server, browser, tokens):
    run, page, sent = ApiRun(server, probes=[]), browser.new_page(), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: sent.append(len(f))))
    page.goto(run.url)
    page.evaluate(_WATCH)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    cpu, began = cpu_seconds(server), time.time()
    ended = [time.time() for e in run.events(streaming(tokens, 200)) if e["type"] == "delta"][-1]
    page.wait_for_selector("[data-status=complete]")
    lag = page.evaluate("window.endedAt") - ended * 1000
    busy = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    print(
        f"| {tokens:,} | {tokens / (ended - began):.0f} | {lag:.0f} ms | {sum(sent) / 1e6:.2f} MB "
        f"| {cpu_seconds(server) - cpu:.1f} s | {busy['TaskDuration']:.1f} s |"
    )
    page.close()


def main():
    print("| Tokens | A second | The page's lag at the end | Sent | Server CPU | Page busy |")
    print("|---|---|---|---|---|---|")
    with instant_app() as server, sync_playwright() as playwright:
        browser = launch(playwright)
        for tokens in (5_000, 20_000):
            measure(server, browser, tokens)


if __name__ == "__main__":
    main()
