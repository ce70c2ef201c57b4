"""Does a handoff hold what the work needs, and how fast is it made?

`context-explorer evaluate` scores by the state that the ledger itself reads. This is the second
opinion: its crude definitions share no code with that reader. Sessions in FOLDER are split by a
hash of their id, so that one half can be tuned on and the other only reported.
"""

import argparse
import asyncio
import hashlib
import re
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median

from compaction import Options, Sizer, compact, repair
from compaction.literals.finder import INDEX
from compaction.state.rules import rules_in
from compaction.state.shell import read_script
from explorer.transcripts.beats import context_of
from explorer.transcripts.registry import read_file

SIZER = Sizer()
LEAST_TOKENS = 20_000
URL = re.compile(r"https?://[^\s\"'`<>)\]]+")
PATH = re.compile(r"[\w.~@-]*(?:/[\w.@-]+)+", re.ASCII)
NAME = re.compile(r"_*[a-z][a-z0-9]*(?:_[a-z0-9]+)+_*|[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+")
EFFECT = re.compile(
    r"\b(?:git (?:commit|push|merge |rebase|reset|tag (?!-[ln]|--)\S)|rm -?\w"
    r"|gh (?:pr|release) (?:create|merge)"
    r"|(?:npm|pnpm|yarn|bun|pip|uv|cargo|brew|go) (?:publish|install|add|get)\b)"
    r"[^\n;&|]{0,40}"
)


def spaced(text):
    return " ".join(text.split())


def text_of(message):
    def strings(value):
        value = list(value.values()) if isinstance(value, dict) else value
        return [s for v in value for s in strings(v)] if isinstance(value, list) else [str(value)]

    return "\n".join([message.text, *strings([call.input for call in message.tool_calls])])


def literals(text):
    found = {url.rstrip(".,;:") for url in URL.findall(text)}
    text = URL.sub(" ", text)
    for path in (path.rstrip(".") for path in PATH.findall(text)):
        # "and/or" is no path: it takes a file extension or a root.
        if re.search(r"\.[A-Za-z]\w*$", path) or (path[0] in "/~." and path.count("/") > 1):
            found.add(path)
    return found | set(filter(NAME.fullmatch, set(re.findall(r"\w+", text, re.ASCII))))


def needed_later(before, later):
    """Literals that stood before the cut, and that the assistant is the first to use after it."""
    known = set().union(*(literals(text_of(message)) for message in before))
    first_speaker = {}
    for message in later:
        for literal in literals(text_of(message)) & known:
            first_speaker.setdefault(literal, message.role)
    return [literal for literal, role in first_speaker.items() if role == "assistant"]


def open_todos(calls, results):
    listed, tasks = [], {}
    for call in calls:
        given = call.input
        if call.name in ("TodoWrite", "update_plan"):
            items = given.get("todos") or given.get("plan") or []
            listed = [i.get("content") or i["step"] for i in items if i["status"] != "completed"]
        elif call.name == "TaskCreate" and (number := re.search(r"#(\d+)", results[call.id])):
            tasks[number[1]] = given["subject"]
        elif call.name == "TaskUpdate" and given.get("status") in ("completed", "deleted"):
            tasks.pop(given.get("taskId"), None)
    return [*listed, *tasks.values()]


def wanted(before, later):
    """By row, the items. An item is the texts that must all stand."""
    requests = [spaced(m.text) for m in before if m.role == "user" and not m.origin]
    answers = [spaced(m.text) for m in before if m.role == "assistant" and m.text.strip()]
    calls = [call for message in before for call in message.tool_calls]
    results = {message.tool_call_id: message.text for message in before}
    edits = [call.input for call in calls if re.search("(?i)edit|^write$", call.name)]
    paths = {edit.get("file_path") or edit.get("path") or "" for edit in edits} - {""}
    for call in calls:
        paths |= set(re.findall(r"\*\*\* (?:Add|Update|Delete) File: ([^\\\"]+)", call.arguments))
    commands = {str(call.input.get("command") or call.input.get("cmd")) for call in calls}
    effects = {command: found[0] for command in commands if (found := EFFECT.search(command))}
    summary = "\n".join(m.text for m in before if m.origin == "source-session")
    return {
        "Start and end of the last request": [[r[:100], r[-100:]] for r in requests[-1:]],
        "Start and end of the last answer": [[a[:100], a[-100:]] for a in answers[-1:]],
        "Requests of up to 400 characters": [[r] for r in requests if len(r) <= 400],
        "Names of changed files": [[Path(path).name] for path in paths],
        "Open todos": [[todo] for todo in open_todos(calls, results)],
        "Commands with lasting effects": [[effect] for effect in effects.values()],
        "The same, by their first 60 characters": [[spaced(command)[:60]] for command in effects],
        "Lines of the earlier summary": [[x] for x in summary.split("\n") if len(x.strip()) > 20],
        "Literals needed in the next turn": [[x] for x in needed_later(before, later[0])],
        "Literals needed at any later time": [[x] for x in needed_later(before, later[1])],
    }


def cases(entries):
    """Up to three cuts before a prompt, spread over those with a long context."""
    prompts = [at for at, entry in enumerate(entries) if entry.kind == "prompt"]
    contexts = {at: [m for m in context_of(entries[:at]) if m.role != "system"] for at in prompts}
    long = [at for at in prompts if SIZER.total(contexts[at]) >= LEAST_TOKENS]
    for at in sorted({long[int(share * len(long))] for share in (0.3, 0.6, 0.9)} if long else ()):
        following = next((later for later in prompts if later > at), len(entries))
        later = [[e.message for e in entries[at:end]] for end in (following, len(entries))]
        yield contexts[at], wanted(contexts[at], later)


async def table(part, cuts, strategy, budget):
    rows, over = defaultdict(list), 0
    for before, items in cuts:
        result = await compact(before, strategy, options=Options(budget=budget))
        over += result.tokens_after > budget
        text = spaced("\n".join(map(text_of, result.messages)))
        for row, found in items.items():
            if kept := [all(spaced(piece) in text for piece in item) for item in found]:
                rows[row].append((sum(kept), len(kept)))
    if not cuts:
        return
    size = median(SIZER.total(before) for before, _ in cuts)
    print(f"\n{part}: {len(cuts)} cuts, a median of {size:,.0f} tokens, {over} over the budget\n")
    print("| Stands word for word | Of all items | Mean over cuts |\n|---|---|---|")
    for row in filter(rows.get, cuts[0][1]):
        kept, total = map(sum, zip(*rows[row], strict=True))
        by_cut = sum(k / n for k, n in rows[row]) / len(rows[row])
        print(f"| {row} | {kept / total:.1%} of {total:,} | {by_cut:.1%} |")


def joined(sessions, tokens):
    """The sessions end to end. Each message is numbered, so a repeat is no cache hit."""
    messages, size = [], 0
    for message in cycle(m for entries in sessions for m in context_of(entries, whole=True)):
        if message.role != "system":
            messages.append(replace(message, text=f"{message.text}\n{len(messages)}"))
            size += SIZER.total(messages[-1:])
        if size >= tokens:
            break
    return repair(messages)


async def speed(sessions, budget):
    print("\n| CPU time, median of 3 | 200,000 tokens | 2,000,000 |\n|---|---|---|")
    contexts = [joined(sessions, tokens) for tokens in (200_000, 2_000_000)]
    for strategy, share in (("ledger", 0), ("mask-tool-output", 0.25)):
        times = defaultdict(list)
        for messages in contexts * 3:
            INDEX.clear()
            read_script.cache_clear()
            rules_in.cache_clear()
            options = Options(budget=int(share * SIZER.total(messages)) or budget)
            start = time.process_time()
            await compact(messages, strategy, options=options)
            times[len(messages)].append(time.process_time() - start)
        small, large = map(median, times.values())
        print(f"| {strategy} | {small * 1000:.0f} ms | {large / small:.1f} times as long |")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=("tuning", "held-out", "speed"))
    parser.add_argument("--strategy", default="ledger")
    parser.add_argument("--budget", type=int, default=4000)
    arguments = parser.parse_args()
    sessions = {
        path.stem: read_file(path).entries for path in sorted(arguments.folder.rglob("*.jsonl"))
    }
    for remainder, part in enumerate(("tuning", "held-out")):
        chosen = [
            key for key in sessions if hashlib.sha256(key.encode()).digest()[0] % 2 == remainder
        ]
        if chosen and arguments.only in (None, part):
            cuts = [case for key in chosen for case in cases(sessions[key])]
            await table(part, cuts, arguments.strategy, arguments.budget)
    if arguments.only in (None, "speed"):
        await speed(sessions.values(), arguments.budget)


if __name__ == "__main__":
    asyncio.run(main())
