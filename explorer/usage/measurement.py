"""Measures a session's items against the provider's counts.

A provider counts only whole requests. But the growth from one request to the next is the size of
what came between them, so it is shared out among those items by their estimates.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from compaction.context.sizes import estimate_message, estimate_text
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import Attachment, Preamble
from explorer.transcripts.transcript import Entry
from explorer.usage.bills import bill_of
from explorer.usage.contents import Contents, Step
from explorer.usage.items import Item, ItemReader, item_of

_MOST_STRETCH = 1.5
"""Growth beyond this many times the estimate is put down to text that is not in the transcript."""
_SCALES = (0.7, 2.5)
_TELLING_TOKENS = 300
"""Less than this says more about a message's wrapping than about the tokenizer."""


def measure(
    entries: Sequence[Entry],
    calls: Sequence[Call],
    attachments: Iterable[Attachment] = (),
    project: str = "",
) -> Contents:
    """Files are named as seen from the folder `project`."""
    counted = [(n, c) for n, c in enumerate(calls) if c.purpose == "reply" and c.prompt]
    scale = _scale(entries, [call for _, call in counted])
    walk = _Walk(entries, attachments, ItemReader(project), scale)
    for number, call in counted:
        walk.take_step(call.position, number, call)
    if entries and not counted:
        replies = (place for place, e in enumerate(entries) if e.message.role == "assistant")
        for position in [*replies, len(entries)]:
            walk.take_step(position)
    return walk.finish()


class _Walk:
    """Goes through a session request by request, knowing what the context holds."""

    def __init__(
        self,
        entries: Sequence[Entry],
        attachments: Iterable[Attachment],
        reader: ItemReader,
        scale: float,
    ) -> None:
        self._entries, self._reader, self._scale = entries, reader, scale
        self._attached: defaultdict[int, list[Item]] = defaultdict(list)
        for position, part in attachments:
            self._attached[position].append(item_of(part._replace(name=reader.local(part.name))))
        self._steps: list[Step] = []
        self._ended: list[Item] = []
        self._live: dict[str, list[Item]] = defaultdict(list)
        """By what ends them: a new "preamble", a "prompt", a "compaction", or "nothing"."""
        self._held = 0
        self._preamble: Preamble | None = None
        self._last: Call | None = None

    def take_step(self, position: int, number: int | None = None, call: Call | None = None) -> None:
        was_held = self._held
        new, kinds = self._arrivals(position)
        tools_added = any(_adds_tools(item) for _, item in new)
        new += self._changed_preamble(call)
        wanted = self._scale * sum(item.tokens for _, item in new)
        is_afresh = not self._steps or not kinds.isdisjoint(("compaction", "return"))
        dropped = False
        if call is None or call.prompt is None:
            room = wanted
        elif is_afresh:
            room = min(call.prompt - self._held, wanted)
        else:
            room = call.prompt - self._steps[-1].tokens + was_held - self._held
            if dropped := "prompt" in kinds and self._went_without_reasoning(new, wanted - room):
                room += self._end("prompt")
                new = [(until, item) for until, item in new if until != "prompt"]
                wanted = self._scale * sum(item.tokens for _, item in new)
        stretch = min(room / wanted, _MOST_STRETCH) if wanted and room > 0 else 1
        self._add(new, self._scale * stretch)
        tokens = call.prompt if call and call.prompt else self._held
        usd = bill.cached + bill.uncached if call and (bill := bill_of(call)) else None
        events = "prompt" in kinds, "compaction" in kinds, dropped, tools_added
        self._steps.append(Step(number, position, tokens, usd, *events))
        self._last = call

    def finish(self) -> Contents:
        for until in list(self._live):
            self._end(until)
        self._ended.sort(key=lambda item: item.start)
        later = self._entries[self._steps[-1].position :] if self._steps else ()
        is_compacted = any(entry.kind == "compaction" for entry in later)
        return Contents(self._ended, self._steps, self._scale, is_compacted)

    def _arrivals(self, position: int) -> tuple[list[tuple[str, Item]], set[str]]:
        """The items since the last step, each after what will end it, and the entries' kinds."""
        since = self._steps[-1].position if self._steps else 0
        new: list[tuple[str, Item]] = []
        kinds: set[str] = set()
        for place in range(since, position + 1):
            new += [("compaction", item) for item in self._attached.pop(place, ())]
            if place >= min(position, len(self._entries)):
                continue
            entry = self._entries[place]
            kinds.add(entry.kind)
            if entry.replaces_context:
                self._end("compaction")
                self._end("prompt")
                new = [(until, item) for until, item in new if until == "nothing"]
            if tokens := self._reasoning(entry, self._last if place == since else None):
                new.append(("prompt", Item("reasoning", "", "", tokens, place)))
            for item in self._reader.of_entry(entry, place):
                new.append(("nothing" if item.part == "system" else "compaction", item))
        return new, kinds

    def _reasoning(self, entry: Entry, call: Call | None) -> int:
        """In estimated tokens. Many tools keep no text of it, but the output count shows it."""
        if entry.message.role != "assistant":
            return 0
        if call and call.reasoning:
            return round(call.reasoning / self._scale)
        written = estimate_text(entry.message.reasoning)
        if call and call.output and call.reasoning is None:
            output, visible = call.output / self._scale, estimate_message(entry.message)
            if output > _MOST_STRETCH * visible + _TELLING_TOKENS / 3:
                return round(output - visible)
        return written

    def _went_without_reasoning(self, new: list[tuple[str, Item]], shortfall: float) -> bool:
        """Whether the count is nearer to a request without the reasoning than to one with it."""
        arriving = self._scale * sum(item.tokens for until, item in new if until == "prompt")
        reasoning = arriving + sum(item.tokens for item in self._live["prompt"])
        return reasoning > 0 and shortfall > reasoning / 2

    def _changed_preamble(self, call: Call | None) -> list[tuple[str, Item]]:
        preamble = call.preamble if call else None
        if preamble is None or preamble is self._preamble:
            return []
        was, self._preamble = self._preamble, preamble
        if was and was.parts == preamble.parts:
            return []
        self._end("preamble")
        return [("preamble", item_of(part)) for part in preamble.parts]

    def _add(self, new: list[tuple[str, Item]], factor: float) -> None:
        start, exact, before = len(self._steps), 0.0, self._held
        for until, (part, group, name, estimate, position, use, _, _) in new:
            exact += estimate * factor  # Rounding the running sum keeps the total right.
            if size := before + round(exact) - self._held:
                self._live[until].append(Item(part, group, name, size, position, use, start))
                self._held += size

    def _end(self, until: str) -> int:
        """Takes those items out of the context, and returns their size."""
        items, end = self._live.pop(until, []), len(self._steps)
        self._ended += [Item(*item[:-1], end) for item in items]
        self._held -= (size := sum(item.tokens for item in items))
        return size


def _adds_tools(item: Item) -> bool:
    """Claude Code leaves a deferred tool out of the prompt until the model has searched for it."""
    return item.part == "tools" or (item.part, item.group) == ("results", "ToolSearch")


def _scale(entries: Sequence[Entry], calls: Sequence[Call]) -> float:
    """The provider's tokens for each estimated one, from requests that only added tool results."""
    ratios = []
    for before, after in pairwise(calls):
        between = entries[before.position : after.position]
        if between[1:] and all(entry.message.role == "tool" for entry in between[1:]):
            estimate = sum(estimate_message(entry.message) for entry in between[1:])
            reply = max(before.output or 0, estimate_message(between[0].message))
            if estimate > max(_TELLING_TOKENS, reply):
                ratios.append(((after.prompt or 0) - (before.prompt or 0) - reply) / estimate)
    return min(max(median(ratios), _SCALES[0]), _SCALES[1]) if ratios else 1
