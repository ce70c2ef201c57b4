"""Does a sync stall a streaming answer, and do the browser's pages open at once?

The real server streams an answer at a steady rate, first alone and then during a cold sync of
generated sessions, one of which has 50,000 messages. Then each page is timed.
"""

import argparse
import re
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from tests.benchmarks.rig import cpu_seconds, instant_app, streaming
from tests.support.browser import launch
from tests.support.transcripts import ClaudeLog, tool_use

RATE = 50
ROUNDS = 21
WORDS = [f"{stem}{n}" for stem in ("cart", "total_", "src/tax", "Order") for n in range(2000)]


def write_session(projects, name, beats, random, **details):
    """Ten messages a Beat."""
    log = ClaudeLog(name, **details)
    for beat in range(beats):
        log.user(f"Step {beat}: check {random.choice(WORDS)}")
        for call in range(4):
            log.reply(tool_use(f"{beat}.{call}", path=random.choice(WORDS)))
            log.result(f"{beat}.{call}", " the ".join(random.choices(WORDS, k=40)))
        log.reply(f"**Done**, in `{random.choice(WORDS)}`.")
        if beat % 250 == 249 and beat + 1 < beats:
            log.compact(" ".join(random.choices(WORDS, k=1000)))
    log.write(projects / "-project" / f"{name}.jsonl")


def write_sessions(projects, count):
    random = Random(1)
    write_session(projects, "long", 5000, random)
    for number in range(count):
        at = datetime.now(UTC) - timedelta(hours=number)
        where = {"cwd": f"/project-{number % 20}", "branch": f"topic-{number // 100}"}
        write_session(projects, f"session-{number}", 5, random, at=at, **where)


def is_syncing(client):
    return "hx-trigger" in client.get("/explorations/sync").text


def gaps(client, seconds):
    """The milliseconds between one delta and the next, as a reader gets them."""
    run = client.post("/api/runs", json={"probes": []}).json()["id"]
    question = {"text": streaming(seconds * RATE, RATE)}
    with client.stream("POST", f"/api/runs/{run}/ask", json=question) as response:
        times = [time.perf_counter() for line in response.iter_lines() if '"delta"' in line]
    return [1000 * (later - earlier) for earlier, later in pairwise(times)]


def report_gaps(label, values):
    tail = quantiles(values, n=100)[98]
    print(f"  {label:16}median {median(values):5.1f}  p99 {tail:5.1f}  longest {max(values):5.1f}")


def time_page(server, page, label, path):
    walls, loads, before = [], [], cpu_seconds(server)
    for _ in range(ROUNDS):
        start = time.perf_counter()
        server.client.get(path).raise_for_status()
        walls.append(time.perf_counter() - start)
    cpu = (cpu_seconds(server) - before) / ROUNDS
    for _ in range(3):
        page.goto(server.url + path)
        loads.append(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))
    print(f"  {label:26}{median(walls) * 1000:8.0f}{cpu * 1000:8.0f}{median(loads):10.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5000)
    count = parser.parse_args().sessions
    with instant_app() as server, sync_playwright() as playwright:
        client = server.client
        write_sessions(server.home / ".claude" / "projects", count)
        print(f"Milliseconds between deltas, sent every {1000 // RATE} ms")
        report_gaps("alone", gaps(client, 10))
        client.get("/explorations/")
        start, during = time.perf_counter(), []
        while is_syncing(client):
            during += gaps(client, 5)
        report_gaps("during the sync", during)
        print(f"  {count + 1:,} sessions synced within {time.perf_counter() - start:.0f} s.")

        long = client.get("/explorations/id/claude-code:long").headers["location"]
        assert re.search(r"<dd>50,0\d\d</dd>", client.get(f"{long}/overview").text)
        page = launch(playwright).new_page()
        print(f"{'Page, in ms':28}{'server':>8}{'its CPU':>8}{'Chromium':>10}")
        for label, path in {
            "long session: usage": long,
            "long session: overview": f"{long}/overview",
            "long session: beats": f"{long}/beats?beat=4000",
            "long session: transcript": f"{long}/transcript?at=40000",
            "long session: compaction": f"{long}/compactions?page=10",
            "list": "/explorations/?days=all",
            "search, a common word": "/explorations/?q=the",
            "search, a rare word": "/explorations/?q=Order1234",
            "inferred, 30 days": "/explorations/inferred",
            "inferred, everything": "/explorations/inferred?days=all",
        }.items():
            while is_syncing(client):
                time.sleep(0.1)
            time_page(server, page, label, path)


if __name__ == "__main__":
    main()
