"""Ranked search over many Digests, and the tokens that `index` spends on a folder's sessions."""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import django
from django.core.management import call_command
from django.db import transaction

from explorer.providers.prices import list_rates
from tests.support.digests import make_digest, script
from tests.support.fake_provider import FakeProvider
from tests.support.server import Server

TARGET_MS = 100
PRICED_AS = ("google", "gemini-3-flash-preview")
SPEC_DOLLARS = 0.0003


def fill(count):
    """Words follow Zipf's law, so the commonest is in nearly every Digest."""
    chance = random.Random(7)
    vocabulary = [
        "".join(chance.choices("etaoinshrdlcum", k=chance.randint(4, 9))) for _ in range(5000)
    ]
    weights = [1 / place for place in range(1, len(vocabulary) + 1)]
    stock = iter(chance.choices(vocabulary, weights, k=count * 350))

    def text(length):
        return " ".join(next(stock) for _ in range(length))

    with transaction.atomic():
        for number in range(count):
            make_digest(
                f"session-{number}",
                days=chance.uniform(0, 365),
                project=f"/projects/{number % 20}",
                success=chance.choice(["yes", "partial", "no", "unclear"]),
                solution_type=chance.choice(["bug-fix", "feature", "refactor"]),
                summary=text(50),
                topics=[text(3) for _ in range(4)],
                tags=text(6).split(),
                key_learnings=[text(16) for _ in range(3)],
                tools=["Read", "Edit", "Bash", "Grep"],
                first_prompt=text(50),
                facts=[{"text": text(20), "beat": n, "supported": True} for n in range(8)],
            )
    return vocabulary


def time_search(count):
    from explorer.digests.ranked_search import rank

    words = fill(count)
    searches = {
        "a rare word": lambda: rank(words[2000]),
        "the commonest word": lambda: rank(words[0]),
        "two words": lambda: rank(f"{words[5]} {words[300]}"),
        "four words": lambda: rank(" ".join(words[n] for n in (1, 20, 300, 2000))),
        "two words, a tag and a type": lambda: rank(
            f"{words[5]} {words[300]}", tags=[words[0]], solution_type="bug-fix"
        ),
        "no match": lambda: rank("zzzz"),
    }
    print(f"Ranked search over {count:,} digests, median of 15 (target {TARGET_MS} ms)")
    for name, search in searches.items():
        walls, cpus = [], []
        for _ in range(15):
            wall, cpu = time.perf_counter(), time.process_time()
            hits = search()
            walls.append((time.perf_counter() - wall) * 1000)
            cpus.append((time.process_time() - cpu) * 1000)
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        print(f"  {name:28} {wall:6.1f} ms, {cpu:6.1f} ms of CPU, {len(hits)} hits")


def count_index_tokens(home, folder, model, limit):
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    with FakeProvider(script()) as provider:
        server = Server(home, provider.env | {"CONTEXT_EXPLORER_MODEL": model or "vllm/scripted"})
        options = ["--sessions-dir", folder.resolve(), "--limit", limit, "--json"]
        done = server.run("sessions", "index", *options, timeout=None, check=True)
    report = json.loads(done.stdout)
    sessions, usage, rates = report["digested"], report["usage"], list_rates(*PRICED_AS)
    print(f"index: {sessions} sessions, {report['calls']} calls, {report['failed']} failed")
    prompt = usage["promptTokens"] / sessions
    if model:
        output = usage["completionTokens"] / sessions
        print(f"  {prompt:,.0f} tokens in and {output:,.0f} out a session, as {model} counted")
    else:
        output = report["estimate"]["completionTokens"] / (sessions + report["failed"])
        print(
            f"  {prompt:,.0f} tokens in a session (four characters each), {output:.0f} out assumed"
        )
    cost = prompt * rates.input + output * rates.output
    print(f"  ${cost:.5f} a session at the list price of {PRICED_AS[1]} (target ${SPEC_DOLLARS})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="transcripts to index")
    parser.add_argument("--digests", type=int, default=10_000, help="0 leaves the search out")
    parser.add_argument("--model", help="a local/ model; by default a scripted server answers")
    parser.add_argument("--limit", type=int, default=1000, help="how many sessions to index")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    if options.digests:
        call_command("migrate", verbosity=0)
        time_search(options.digests)
    if options.folder:
        with tempfile.TemporaryDirectory() as home:
            count_index_tokens(home, options.folder, options.model, options.limit)


if __name__ == "__main__":
    main()
