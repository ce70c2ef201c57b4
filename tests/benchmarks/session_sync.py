"""How fast do sessions sync, list and search, and in how much memory?

The Claude Code sessions in FOLDER are repeated under new ids. Each sync is a whole run of the
command. With --agentsview, that program syncs the same files, cut off from the network.
"""

import argparse
import itertools
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from tests.support.transcripts import LOCATION_VARIABLES, ClaudeLog, tool_use

COMMAND = [sys.executable, "-m", "explorer", "sessions"]
UUID_START = re.compile(rb"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
QUERIES = ["the", "function", "audio worklet", '"npm run"', "index.html", "=>", "xyzzy", "前端"]
QUERIES += ["function interleave(inputL, inputR){", "the of"]
SCANS = ["c++", "<=>"]


def write_corpus(samples, projects, count):
    """Returns its size in bytes. Copies share no id, so that none is taken for a fork."""
    files = (path for path in sorted(samples.glob("**/projects/*/*.jsonl")))
    originals = [path.read_bytes() for path in files if not path.name.startswith("agent-")]
    originals = [text for text in originals if b'"assistant"' in text]
    size = 0
    for number, text in zip(range(count), itertools.cycle(originals)):
        text = UUID_START.sub(lambda old, n=number: b"%08x" % (int(old[0], 16) ^ n), text)
        text = re.sub(rb'"(msg|toolu|req)_', rb'"\1_%d' % number, text)
        session = re.search(rb'"sessionId": ?"([^"]+)"', text)[1].decode()
        path = projects / f"-project-{number % 20}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes(text)
    return size


def measure(label, command, env):
    start = time.perf_counter()
    child = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        sys.exit(f"{label} failed.")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(f"  {label:34}{wall:7.2f} s  {cpu:6.2f} s CPU  {megabytes:4.0f} MB", flush=True)
    return wall


@contextmanager
def rival_writer(path):
    """Takes the write lock twenty times a second, as streaming answers would."""
    done, waits = threading.Event(), []

    def write():
        with closing(sqlite3.connect(path, timeout=20)) as database:
            while not done.wait(0.05):
                start = time.perf_counter()
                database.executescript("BEGIN IMMEDIATE; COMMIT")
                waits.append(time.perf_counter() - start)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    print(f"  {'  longest wait of another writer':34}{max(waits):7.2f} s", flush=True)


def time_call(label, call):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    print(f"  {label:34}{median(times) * 1000:7.1f} ms", flush=True)


def time_queries():
    """Runs in a child, whose environment names the store."""
    import django

    django.setup()
    from django.db.models import F, Sum

    from explorer.explorations.lookup import resolve
    from explorer.explorations.models import SourceSession, UsageRow
    from explorer.explorations.search.full_text import search

    matching = SourceSession.objects.matching
    project = matching().last().project
    for label, chosen in (("list, a page of 50", {}), ("list, one project", {"project": project})):
        sessions = matching(**chosen).top_level()
        time_call(label, lambda s=sessions: (s.all().count(), list(s.all()[:50])))
    for order in ("total_cost_usd", "fullness"):
        ordered = matching().top_level().order_by(f"-{order}")
        time_call(f"list by {order}", lambda ordered=ordered: list(ordered.all()[:50]))
    sums = [Sum(name) for name in ("calls", "prompt", "cached", "output", "cost_usd")]
    for by in ("day", "project", "model", "source"):
        totals = UsageRow.objects.annotate(day=F("hour") / 24).values(by).annotate(*sums)
        time_call(f"totals by {by}", lambda totals=totals: list(totals.all()))
    for query in QUERIES + SCANS:
        time_call(f"search {query}", lambda query=query: search(query))
    time_call("search the, in one project", lambda: search("the", within=matching(project=project)))
    long = resolve("long")
    time_call("long session, 100 messages", lambda: list(long.entries(40_000, 40_100)))
    time_call("long session, all Beats", long.beats)
    time_call("long session, its 25,000 calls", long.calls)


def write_long_session(projects):
    log = ClaudeLog("long")
    for turn in range(5000):
        log.user(f"Step {turn}")
        for call in range(4):
            log.reply(tool_use(f"{turn}.{call}", path="a.py")).result(f"{turn}.{call}", "ok " * 99)
        log.reply("Done.")
    log.write(projects / "-long" / "long.jsonl")


def benchmark(samples, count, agentsview, home):
    projects = home / ".claude" / "projects"
    size = write_corpus(samples, projects, count)
    print(f"{count:,} sessions, {size / 1e6:,.0f} MB", flush=True)
    env = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
    env |= {"HOME": str(home), "CONTEXT_EXPLORER_DIR": str(home / "data")}
    env |= {"DJANGO_SETTINGS_MODULE": "explorer.settings"}
    # As in an installed copy, modules are compiled once.
    env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
    nothing = env | {"CLAUDE_CONFIG_DIR": str(home / "empty")}
    subprocess.run([*COMMAND, "sync"], env=nothing, check=True, capture_output=True)
    measure("start-up, with nothing to read", [*COMMAND, "sync"], nothing)
    ours = measure("cold sync", [*COMMAND, "sync"], env)
    measure("sync with nothing changed", [*COMMAND, "sync"], env)
    listed = subprocess.run([*COMMAND, "list", "--all", "--json"], env=env, capture_output=True)
    assert len(json.loads(listed.stdout)) == count
    print(f"  {'database':34}{(home / 'data/explorer.sqlite3').stat().st_size / 1e6:7.0f} MB")
    if agentsview:
        its = env | {"AGENTSVIEW_NO_DAEMON": "1", "CLAUDE_PROJECTS_DIR": str(projects)}
        theirs = measure("agentsview, cold sync", ["unshare", "-n", agentsview, "sync"], its)
        print(f"  {'our share of its time':34}{ours / theirs:7.0%}")
    in_child(f"write_long_session(Path({str(projects)!r}))", env)
    with rival_writer(home / "data" / "explorer.sqlite3"):
        measure("a session of 50,000 messages", [*COMMAND, "sync"], env)
    in_child("time_queries()", env)


def in_child(call, env):
    """A child's peak memory starts from its parent's, so this process has to stay small."""
    code = f"from tests.benchmarks.session_sync import *; {call}"
    subprocess.run([sys.executable, "-c", code], env=env, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--sessions", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--agentsview", metavar="PROGRAM", help="timed at the first size only")
    options = parser.parse_args()
    for index, count in enumerate(options.sessions):
        with tempfile.TemporaryDirectory() as home:
            benchmark(options.folder, count, not index and options.agentsview, Path(home))


if __name__ == "__main__":
    main()
