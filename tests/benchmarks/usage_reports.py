"""Are the usage page, a long session's tab and `report FILE` quick enough?

The sessions are generated, and the pages are served by the real server. No page is cached.
"""

import argparse
import json
import resource
import time
from datetime import UTC, datetime, timedelta
from random import Random
from statistics import median

from tests.benchmarks.rig import cpu_seconds, instant_app
from tests.support.usage import BilledLog, source_code

ROUNDS = 11
LONG_CALLS = 5000
FILE_BYTES = 4_000_000


def work(log, calls, random, lines):
    """Five calls a Beat. Now and then the cache is lost, and a full context is compacted."""
    while len(log.prompts) < calls:
        if log.size > 170_000:
            log.compact(source_code("summary"))
        if log.prompts and random.random() < 0.15:
            log.lose_cache(minutes=random.randrange(10))
        log.user(f"Step {len(log.prompts)}: mend the totals")
        for tool in ("Read", "Read", "Edit"):
            name = f"module_{random.randrange(300)}"
            log.use(tool, source_code(name, lines), file_path=f"src/{name}.py")
        log.use("Bash", "a test went by\n" * lines, command=f"pytest -k {name}").reply("Done.")
    return log


def write_sessions(folder, count, random):
    work(BilledLog("long"), LONG_CALLS, random, 30).write(folder / "long.jsonl")
    for number in range(count - 1):
        at = datetime.now(UTC) - timedelta(hours=number + 1)
        log = BilledLog(f"session-{number}", at=at, cwd=f"/project-{number % 20}")
        work(log, 15, random, 2).write(folder / f"session-{number}.jsonl")


def write_file(path, random):
    log = BilledLog("file")
    while len(json.dumps(log.lines)) < FILE_BYTES:
        work(log, len(log.prompts) + 25, random, 100)
    return log.write(path)


def report(label, target, action, cpu, rounds=ROUNDS):
    walls, before = [], cpu()
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        walls.append(time.perf_counter() - start)
    figures = walls[0], median(walls), (cpu() - before) / rounds
    print(f"{label:40}" + "".join(f"{1000 * each:8.0f}" for each in figures) + f"{target:>8}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5000)
    count, random = parser.parse_args().sessions, Random(1)
    with instant_app() as server:
        client = server.client
        write_sessions(server.home / ".claude" / "projects" / "-project", count, random)
        server.run("sessions", "sync", check=True, timeout=900)
        usage = client.get("/explorations/usage.json?days=all").json()
        long = client.get("/explorations/id/claude-code:long").headers["location"]
        assert client.get(f"{long}/report.json").json()["total"]["calls"] == LONG_CALLS
        print(f"{usage['total']['calls']:,} calls, {usage['cacheBreaks']['count']:,} breaks")
        print(f"{'In ms':40}{'first':>8}{'median':>8}{'CPU':>8}{'target':>8}")
        for label, path, target in [
            (f"Usage over {count:,} sessions", "/explorations/usage?days=all", 200),
            ("The same by day", "/explorations/usage?days=all&by=day", 200),
            (f"The tab of {LONG_CALLS:,} calls", long, 300),
            ("The same, opened at a Beat's results", f"{long}?beat=500&open=Tool+results", 300),
        ]:
            fetch = lambda path=path: client.get(path).raise_for_status()  # noqa: E731
            report(label, target, fetch, lambda: cpu_seconds(server))
        file = write_file(server.home / "file.jsonl", random)
        report(
            f"report FILE on {file.stat().st_size / 1e6:.1f} MB",
            1500,
            lambda: server.run("report", file, check=True),
            lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
            rounds=5,
        )


if __name__ == "__main__":
    main()
