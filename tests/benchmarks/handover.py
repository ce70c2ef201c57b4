"""`resume`, the hook and `recall` on a 4 MB transcript. Name a Claude Code file to use that."""

import asyncio
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client

from compaction.handles import HANDLE
from tests.support.handover import FIRST_REQUEST, in_store, ours
from tests.support.server import COMMAND
from tests.support.transcripts import LOCATION_VARIABLES, ClaudeLog, tool_use

ROUNDS = 5
SIZE = 4_000_000
QUERIES = ["error", "test failed", "why was the function changed", "git commit", "import path"]


def made_up(project):
    """Never compacted, so all of it is live. Half of it is text, as in real files."""
    chance, log = random.Random(1), ClaudeLog(cwd=str(project)).user(FIRST_REQUEST)
    size = number = 0
    while size < SIZE:
        number += 1
        path = f"src/part_{chance.randrange(60)}/module_{chance.randrange(9)}.py"
        lines = (f"    total_{chance.randrange(999)} = add(price, {n})  # error" for n in range(60))
        text = "\n".join(lines)
        name, arguments = chance.choice(
            [
                ("Read", {"file_path": path}),
                ("Edit", {"file_path": path, "new_string": text[:400]}),
                ("Bash", {"command": f"pytest {path} && git commit -m 'Step {number}'"}),
            ]
        )
        start = len(log.lines)
        log.reply("Next I look at this.", tool_use(f"toolu_{number}", name, **arguments))
        log.result(f"toolu_{number}", text, toolUseResult={"stdout": text})
        if number % 20 == 0:
            log.reply("That part is done.").user(f"Now look at why test {number} failed.")
        size += len(json.dumps(log.lines[start:]))
    return log.reply("All done.")


def timed(*arguments, **options):
    """Medians of wall and CPU seconds, for the whole process."""
    rounds = []
    for _ in range(ROUNDS):
        started, cpu = time.perf_counter(), sum(os.times()[2:4])
        assert ours(*arguments, **options).stdout
        rounds.append((time.perf_counter() - started, sum(os.times()[2:4]) - cpu))
    return "{:.2f} s ({:.2f} s of CPU)".format(*map(statistics.median, zip(*rounds, strict=True)))


async def recall_times(project, path):
    """While an agent works its file grows before each call, and must be parsed again."""
    server = StdioServerParameters(command=COMMAND, args=["mcp"], cwd=project, env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as client:
        await client.initialize()

        async def call(query, grown=True):
            if grown:
                with path.open("a") as file:
                    print(json.dumps(ClaudeLog().user(query, uuid=query).lines[0]), file=file)
            started = time.perf_counter()
            result = await client.call_tool("recall", {"query": query})
            assert not result.is_error, result
            return time.perf_counter() - started, result.content[0].text

        await asyncio.sleep(2)
        at_rest = [await call(query, grown=False) for query in QUERIES]
        by_words = [await call(query) for query in QUERIES]
        handles = HANDLE.findall("".join(text for _, text in by_words))[:ROUNDS]
        by_handle = [await call(handle) for handle in handles]
    kinds = {"words": at_rest, "words, file grown": by_words, "handle, file grown": by_handle}
    return {name: [seconds * 1000 for seconds, _ in calls] for name, calls in kinds.items()}


def main():
    with tempfile.TemporaryDirectory() as home:
        for name in LOCATION_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(HOME=home, USERPROFILE=home, CONTEXT_EXPLORER_DIR=f"{home}/data")
        (project := Path(home, "shop")).mkdir()
        path = in_store(made_up(project), project)
        if sys.argv[1:]:
            shutil.copyfile(sys.argv[1], path)
        print(f"A transcript of {path.stat().st_size / 1e6:.1f} MB. Medians of {ROUNDS}.")
        event = json.dumps({"transcript_path": str(path)})
        print("hook, target 0.7 s:  ", timed("hook", "claude-code", cwd=project, input=event))
        for name, times in asyncio.run(recall_times(project, path)).items():
            middle = statistics.median(times)
            print(f"recall by {name}, target 100 ms: {middle:.0f} ms, at most {max(times):.0f}")
        print("resume, target 1.5 s:", timed("resume", "--budget=4000", cwd=project))
        print("report, target 1.5 s:", timed("report", str(path), cwd=project))


if __name__ == "__main__":
    main()
