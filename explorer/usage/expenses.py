"""What a session's items cost over all the calls that carried them, and which of it was waste."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from compaction.context.json_values import Json, known
from compaction.context.text import count
from explorer.usage.contents import Contents
from explorer.usage.items import BUILT_IN, LABELS, Item, PartId

MANY_READS = 3
LARGE_RESULT = 5000

_OF_EACH_KIND = 3


class Expense(NamedTuple):
    name: str
    detail: str
    part: PartId
    tokens: int
    carried: int
    """Size times the calls that carried it."""
    usd: float | None
    position: int | None
    """Of its largest message."""

    def to_json(self) -> Json:
        return known(
            label=self.name,
            detail=self.detail,
            tokens=self.tokens,
            carriedTokens=self.carried,
            costUsdEstimate=self.usd,
            position=self.position,
        )


def costliest(contents: Contents, most: int) -> list[Expense]:
    """The reads and edits of one file count together, as do the runs of one command."""
    groups: dict[object, list[Item]] = defaultdict(list)
    for item in contents.items:
        part, group, name, _, position, use, _, _ = item
        if use:
            groups[name].append(item)
        elif part in ("arguments", "results"):
            groups[group, name].append(item)
        elif part in ("prompts", "answers", "summary", "images"):
            groups[part, position].append(item)
        else:
            groups[part, group, "" if part == "tools" else name].append(item)
    return [_expense(contents, items, *_title(items)) for items in _top(groups.values(), most)]


def costliest_files(contents: Contents, most: int) -> list[Expense]:
    files: dict[str, list[Item]] = defaultdict(list)
    for item in contents.items:
        if item.use:
            files[item.name].append(item)
    return [_expense(contents, items, *_title(items)) for items in _top(files.values(), most)]


def waste(contents: Contents) -> list[Expense]:
    """The costliest first. The figures are of the part that could have been spared."""
    found = [*_rereads(contents), *_large_results(contents), *_unused_tools(contents)]
    return sorted(found, key=lambda expense: -expense.carried)


def _rereads(contents: Contents) -> Iterator[Expense]:
    reads = Counter(i.name for i in contents.items if i.part == "arguments" and i.use == "read")
    repeats: dict[str, list[Item]] = defaultdict(list)
    for item in contents.items:
        if item.use == "reread" and reads[item.name] >= MANY_READS:
            repeats[item.name].append(item)
    for items in _top(repeats.values(), _OF_EACH_KIND):
        path = items[0].name
        detail = f"Read {reads[path]:,} times, {len(items):,} with most of it already there"
        yield _expense(contents, items, path, detail)


def _large_results(contents: Contents) -> Iterator[Expense]:
    large = ([i] for i in contents.items if i.part == "results" and i.tokens >= LARGE_RESULT)
    for [item] in _top(large, _OF_EACH_KIND):
        detail = f"One large result, carried by {count(item.end - item.start, 'call')}"
        yield _expense(contents, [item], item.name or item.group, detail)


def _unused_tools(contents: Contents) -> Iterator[Expense]:
    called = {item.group for item in contents.items if item.part == "arguments"}
    servers: dict[str, list[Item]] = defaultdict(list)
    for item in contents.items:
        # A name with a space is no tool's: it is a server's instructions, or a list of tools.
        if item.part == "tools" and item.name not in called and " " not in item.name:
            servers[item.group].append(item)
    for items in _top(servers.values(), _OF_EACH_KIND):
        names = list(dict.fromkeys(i.name for i in sorted(items, key=lambda i: -i.tokens)))
        server = items[0].group
        name = count(len(names), "built-in tool" if server == BUILT_IN else f"{server} tool")
        listed = ", ".join(each.rpartition("__")[2] for each in names[:3]) + "…" * (len(names) > 3)
        yield _expense(contents, items, name, f"Defined and never called: {listed}")


def _top(groups: Iterable[list[Item]], most: int) -> list[list[Item]]:
    return nlargest(most, groups, key=lambda items: sum(item.carried for item in items))


def _title(items: Sequence[Item]) -> tuple[str, str]:
    first = items[0]
    calls = [item for item in items if item.part == "arguments"]
    if first.use:
        uses = Counter(call.use for call in calls)
        told = [count(uses[use], use) for use in ("read", "edit") if uses[use]]
        return first.name, ", ".join(told) or "File"
    if first.part in ("arguments", "results"):
        noun = f"{first.group} call" if first.name else "call"
        return first.name or first.group, count(len(calls) or 1, noun)
    if first.part == "tools":
        return LABELS["tools"], first.group
    name = first.name or first.group
    return (name, LABELS[first.part]) if name else (LABELS[first.part], "")


def _expense(contents: Contents, items: Sequence[Item], name: str, detail: str) -> Expense:
    costs = [contents.usd(item) for item in items]
    largest = max(items, key=lambda item: item.tokens)
    # What opens every request is measured anew when it changes, and is still there only once.
    again = largest.position is None
    return Expense(
        name,
        detail,
        largest.part,
        sum(item.tokens for item in items if not again or item.start <= largest.start < item.end),
        sum(map(contents.carried, items)),
        None if None in costs else sum(filter(None, costs)),
        largest.position,
    )
