"""What share of the literals that an agent went on to use does each strategy keep?

Each long transcript in FOLDER is cut at 40, 60 and 80% of its tokens. A literal is needed if it
stands before the cut and its first mention after the cut is the assistant's. The finder and the
scoring here share no code with the ledger's.
"""

import argparse
import asyncio
import hashlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import accumulate, cycle
from pathlib import Path
from statistics import mean, median

from compaction import Options, Sizer, compact, repair, strategies
from compaction.literals.finder import INDEX
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.beats import context_of
from explorer.transcripts.registry import read_file

CUTS = (0.4, 0.6, 0.8)
BUDGETS = (0.05, 0.1, 0.2)
SIZER = Sizer()

URL = re.compile(r"https?://[^\s\"'`<>)\]]+")
PATH = re.compile(r"[\w.~@-]*(?:/[\w.@-]+)+", re.ASCII)
WORD = re.compile(r"\w+", re.ASCII)
SNAKE = re.compile(r"_*[a-z][a-z0-9]*(?:_[a-z0-9]+)+_*")
CAMEL_OR_PASCAL = re.compile(r"[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+")


def literals(text):
    found = {url.rstrip(".,;:") for url in URL.findall(text)}
    text = URL.sub(" ", text)
    for path in (path.rstrip(".") for path in PATH.findall(text)):
        # "and/or" is no path: it takes a file extension or a root.
        if re.search(r"\.[A-Za-z]\w*$", path) or (path[0] in "/~." and path.count("/") > 1):
            found.add(path)
    words = set(WORD.findall(text))
    return found | {
        word for word in words if SNAKE.fullmatch(word) or CAMEL_OR_PASCAL.fullmatch(word)
    }


def text_of(message):
    def strings(value):
        if isinstance(value, dict):
            value = list(value.values())
        return (
            [s for item in value for s in strings(item)]
            if isinstance(value, list)
            else [str(value)]
        )

    return "\n".join([message.text, *strings([call.input for call in message.tool_calls])])


def needed(before, after):
    known = set().union(*(literals(text_of(message)) for message in before))
    first_speaker = {}
    for message in after:
        for literal in literals(text_of(message)) & known:
            first_speaker.setdefault(literal, message.role)
    return {literal for literal, role in first_speaker.items() if role == "assistant"}


def kept(wanted, messages):
    text = "\n".join(map(text_of, messages))
    return {w for w in wanted if w in text and re.search(rf"(?<!\w){re.escape(w)}(?!\w)", text)}


def part_of(path):
    """Fixed by name, before any tuning."""
    return "held-out" if hashlib.sha256(path.name.encode()).digest()[0] % 2 else "tuning"


def long_transcripts(folder, least):
    for path in sorted(folder.rglob("*.json*")):
        try:
            entries = read_file(path).entries
        except TranscriptError:
            continue
        # No strategy may touch a system prompt, and a tool's own summary is not the agent's work.
        messages = [m for m in context_of(entries, whole=True) if m.role != "system"]
        if SIZER.total(messages) >= least:
            yield path, messages


def cuts(messages):
    ends = list(accumulate(SIZER.total([message]) for message in messages))
    safe = [index for index in range(1, len(messages)) if messages[index].role != "tool"]
    for share in CUTS if safe else ():
        cut = min(safe, key=lambda index: abs(ends[index - 1] - share * ends[-1]))
        if wanted := needed(messages[:cut], messages[cut:]):
            yield messages[:cut], wanted


@dataclass
class Tally:
    cases: list = field(default_factory=list)
    trimmed: int = 0

    def __str__(self):
        pooled = sum(got for got, _ in self.cases) / sum(wanted for _, wanted in self.cases)
        by_cut = mean(got / wanted for got, wanted in self.cases)
        return f"{pooled:.1%} ({by_cut:.1%})" + (
            f", {self.trimmed} trimmed" if self.trimmed else ""
        )


async def score(tally, strategy, model, before, wanted, share):
    options = Options(budget=int(share * SIZER.total(before)))
    messages = (await compact(before, strategy.id, model=model, options=options)).messages
    if SIZER.total(messages) > options.budget:
        # Staying large must not score: only the newest part that fits is counted.
        tally.trimmed += 1
        messages = (await compact(messages, "recent", options=options)).messages
    assert SIZER.total(messages) <= options.budget
    tally.cases.append((len(kept(wanted, messages)), len(wanted)))


async def retention(part, transcripts, model):
    chosen = [strategy for strategy in strategies() if model or not strategy.uses_model]
    tallies = defaultdict(Tally)
    print(f"\n## {part}\n")
    for path, messages in transcripts:
        cases = list(cuts(messages))
        for before, wanted in cases:
            for strategy in chosen:
                for share in BUDGETS:
                    await score(tallies[strategy.id, share], strategy, model, before, wanted, share)
        ledger = tallies["ledger", BUDGETS[0]].cases[-len(cases) :] if cases else []
        print(f"- {path.name}: {SIZER.total(messages):,} tokens; ledger at 5% kept", end=" ")
        print(", ".join(f"{got}/{wanted}" for got, wanted in ledger) or "nothing, needing nothing")
    if tallies[chosen[0].id, BUDGETS[0]].cases:
        print("\nShare of all needed literals (mean over the cuts):\n")
        print("| Strategy | 5% | 10% | 20% |\n|---|---|---|---|")
        for strategy in chosen:
            print(f"| {strategy.id} |", *(f"{tallies[strategy.id, s]} |" for s in BUDGETS))


def joined(transcripts, tokens):
    """The transcripts end to end. Each message is numbered, so a repeat is no cache hit."""
    messages, size = [], 0
    for message in cycle(message for _, messages in transcripts for message in messages):
        messages.append(replace(message, text=f"{message.text}\n{len(messages)}"))
        size += SIZER.total(messages[-1:])
        if size >= tokens:
            break
    return repair(messages)


async def speed(transcripts):
    messages = joined(transcripts, 200_000)
    total = SIZER.total(messages)
    print(f"\n## Speed: {total:,} tokens in {len(messages):,} messages, to 5%; median of 5, ms\n")
    print("| Strategy | First time | Its CPU time | Again, CPU time |\n|---|---|---|---|")
    for strategy in (strategy for strategy in strategies() if not strategy.uses_model):
        rounds = []
        for _ in range(5):
            INDEX.clear()
            wall, cpu = await timed(messages, strategy.id, total // 20)
            rounds.append((wall, cpu, (await timed(messages, strategy.id, total // 20))[1]))
        columns = zip(*rounds, strict=True)
        print(f"| {strategy.id} |", *(f"{median(column) * 1000:.0f} |" for column in columns))


async def timed(messages, strategy, budget):
    wall, cpu = time.perf_counter(), time.process_time()
    await compact(messages, strategy, options=Options(budget=budget))
    return time.perf_counter() - wall, time.process_time() - cpu


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=("tuning", "held-out", "speed"))
    parser.add_argument("--min-tokens", type=int, default=20_000, help="what counts as long")
    parser.add_argument("--model", help="provider/model: also score the strategies that need one")
    arguments = parser.parse_args()
    transcripts = list(long_transcripts(arguments.folder, arguments.min_tokens))
    if not transcripts:
        parser.error(f"{arguments.folder} has no transcript of {arguments.min_tokens:,} tokens.")
    model = None
    if arguments.model:
        from explorer.providers import open_model

        model = open_model(arguments.model)
    for part in ("tuning", "held-out"):
        if arguments.only in (None, part):
            await retention(part, [t for t in transcripts if part_of(t[0]) == part], model)
    if arguments.only in (None, "speed"):
        await speed(transcripts)


if __name__ == "__main__":
    asyncio.run(main())
