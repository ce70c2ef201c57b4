"""While one request is slow, how long does a second one wait?

Meanwhile one client lists the runs and another renames one, each some thirty times a second.
The target for the longest wait is 100 ms.
"""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from statistics import median

import httpx
import psutil

from tests.benchmarks.rig import instant_app, repeating, resident_mb, streaming
from tests.benchmarks.session_pages import WORDS, is_syncing
from tests.support.runs import ApiRun, wait_until
from tests.support.transcripts import ClaudeLog, tool_use

TEXTS = {
    "C that stalls its lexer": "```c\nint main" + "\n" * 10_000 + "y\n```",
    "A table of 290 kB": "|a|b|\n|-|-|\n" + "|1|2|\n" * 48_000,
    "A table of wordy cells, 290 kB": "|a|b|\n|-|-|\n" + f"|{'*some* words ' * 4}|2|\n" * 5_000,
    "Brackets that never close": "![a](<" * 3_000,
    "3,000 formulas": r"$\frac{a}{b}$ " * 3_000,
}
SESSION_BYTES = 30_000_000


def write_session(folder):
    random, log = Random(1), ClaudeLog("large")
    for beat in range(beats := SESSION_BYTES // 30_000):
        log.user(f"Step {beat}: check {random.choice(WORDS)}")
        for call in range(4):
            log.reply(tool_use(f"{beat}.{call}", path=random.choice(WORDS)))
            log.result(f"{beat}.{call}", " the ".join(random.choices(WORDS, k=430)))
        log.reply(f"**Done**, in `{random.choice(WORDS)}`.")
        if beat % 25 == 24 and beat + 1 < beats:
            log.compact(" ".join(random.choices(WORDS, k=1000)))
    log.write(folder / "large.jsonl")
    return beats


def keep_asking(server, request, done):
    """The milliseconds that each request took."""
    waits = []
    with httpx.Client(base_url=server.url, trust_env=False, verify=False, timeout=60) as client:
        client.cookies, client.headers = server.client.cookies, server.client.headers
        while not waits or not done.wait(0.03):
            began = time.perf_counter()
            request(client).raise_for_status()
            waits.append(1000 * (time.perf_counter() - began))
    return waits


def measure(server, run, label, work):
    done = threading.Event()
    requests = (
        lambda client: client.get("/run-list"),
        lambda client: client.post(f"/runs/{run.id}/rename", data={"title": time.time()}),
    )
    with ThreadPoolExecutor() as threads:
        askers = [threads.submit(keep_asking, server, request, done) for request in requests]
        began = time.perf_counter()
        try:
            work()
        finally:
            took = time.perf_counter() - began
            done.set()
    waits = [f"{median(each.result()):.0f}, {max(each.result()):.0f}" for each in askers]
    workers = psutil.Process(server.process.pid).children()
    memory = resident_mb(server) + sum(each.memory_info().rss for each in workers) / 1e6
    print(f"| {label} | {took:.2f} s | {' | '.join(waits)} | {memory:.0f} MB |", flush=True)


def main():
    with instant_app() as server:
        client = server.client
        beats = write_session(server.home / ".claude" / "projects" / "-project")
        client.get("/explorations/")
        wait_until(lambda: not is_syncing(client), 300)
        large = client.get("/explorations/id/claude-code:large").headers["location"]
        page = client.get("/").text
        client.headers["X-CSRFToken"] = re.search(r'"X-CSRFToken": "(\w+)"', page)[1]
        client.headers["HX-Request"] = "true"
        report = partial(measure, server, ApiRun(server, probes=[]))

        def get(path):
            return lambda: client.get(path).raise_for_status()

        def explore(**form):
            path, form["model"] = f"{large}/beats/{beats}/explore", "vllm/scripted"
            return lambda: client.post(path, data=form).raise_for_status()

        print("| While | It takes | A read: median, longest ms | A write | Memory after |")
        print("|---|---|---|---|---|")
        report("Nothing", lambda: time.sleep(1))
        for label, text in TEXTS.items():
            run = ApiRun(server, probes=[])
            run.ask(repeating(text))
            report(label, get(run.url))
            report("The same, loaded again", get(run.url))
        for label, work in {
            "An answer of 20,000 tokens, at once": lambda: run.ask(streaming(20_000)),
            "A 30 MB session: Usage": get(large),
            "Its outlook": get(f"{large}/outlook"),
            "Its what-if": get(f"{large}/what-if"),
            "Its Compact screen": get(f"{large}/compact"),
            "Its Compact screen's cards": get(f"{large}/compact/cards"),
            "Explore this context": explore(size="16000"),
            "Explore this context, as if never compacted": explore(size="whole", whole=1),
        }.items():
            report(label, work)


if __name__ == "__main__":
    main()
