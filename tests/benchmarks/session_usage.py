"""Do our tokens and costs agree with ccusage's?

Each Claude Code, Codex and pi session in the folders is put alone in an empty home, where both
read it. ccusage runs offline, cut off from the network.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.registry import files_in, read_file

PLACES = {
    "claude-code": ".claude/projects/-project",
    "codex": ".codex/sessions/2026/01/01",
    "pi": ".pi/agent/sessions/--project--",
}
FIGURES = {
    "fresh_input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
    "cost_usd": "totalCost",
}


def sessions_in(folders):
    for path in (path for folder in folders for path in files_in(folder)):
        with suppress(TranscriptError):
            if (transcript := read_file(path)).source in PLACES and transcript.calls:
                yield path, transcript.source


def both_totals(path, source, ccusage):
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, PLACES[source])
        folder.mkdir(parents=True)
        calls = read_file(shutil.copy(path, folder)).calls
        command = ["unshare", "-rn", ccusage, "session", "--offline", "--json"]
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        printed = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    ours = {name: sum(getattr(call, name) or 0 for call in calls) for name in FIGURES}
    theirs = json.loads(printed)["totals"]
    return len(calls), ours, {name: theirs[key] for name, key in FIGURES.items()}


def gap(ours, theirs):
    return (ours - theirs) / theirs if theirs else float(bool(ours))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--ccusage", default="ccusage", metavar="PROGRAM")
    options = parser.parse_args()
    print(f"{'':30}{'calls':>6}{'tokens':>13}{'gap':>8}{'cost':>9}{'ccusage':>9}{'gap':>8}")
    gaps = []
    for path, source in sessions_in(options.folders):
        calls, ours, theirs = both_totals(path, source, options.ccusage)
        costs = ours.pop("cost_usd"), theirs.pop("cost_usd")
        tokens = sum(ours.values())
        gaps.append((gap(tokens, sum(theirs.values())), gap(*costs)))
        print(
            f"{path.stem[-28:]:30}{calls:6}{tokens:13,}{gaps[-1][0]:+8.1%}"
            f"{costs[0]:9.3f}{costs[1]:9.3f}{gaps[-1][1]:+8.1%}"
        )
        for name in ours:
            if ours[name] != theirs[name]:
                print(f"    {name}: {ours[name]:,} against {theirs[name]:,}")
    print(f"Tokens within 2%: {sum(abs(tokens) <= 0.02 for tokens, _ in gaps)} of {len(gaps)}")
    print(f"Cost within 5%: {sum(abs(cost) <= 0.05 for _, cost in gaps)} of {len(gaps)}")


if __name__ == "__main__":
    main()
