"""Beats: one prompt and all that was done about it, and the context as each one left it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from compaction.context.json_values import Json, known
from compaction.context.messages import INJECTED, Message
from compaction.context.sizes import estimate_message
from compaction.context.text import shorten
from compaction.context.validity import repair
from explorer.transcripts.transcript import Entry

_EXCERPT_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Beat:
    number: int
    """From 1. Work that no person's prompt led to, such as all of a sub-agent's, is Beat 0."""
    start: int
    end: int
    """The Beat is `entries[start:end]`."""
    at: datetime | None
    prompt: str
    outcome: str
    """The last thing that the assistant said. Like the prompt, it is cut to an excerpt."""
    tools: dict[str, int]
    """Calls by tool name, most used first."""
    errors: int
    compactions: int
    user_tokens: int
    """The estimated context at the end of the Beat. The user's part includes what was injected."""
    assistant_tokens: int
    tool_tokens: int
    reported_tokens: int | None
    """The last request as the provider counted it, with the tool's own instructions."""

    @property
    def context_tokens(self) -> int:
        return self.user_tokens + self.assistant_tokens + self.tool_tokens

    def to_json(self) -> Json:
        return known(
            number=self.number,
            at=self.at and self.at.isoformat(),
            prompt=self.prompt,
            outcome=self.outcome,
            tools=self.tools,
            errors=self.errors,
            compactions=self.compactions,
            contextTokens=self.context_tokens,
            userTokens=self.user_tokens,
            assistantTokens=self.assistant_tokens,
            toolTokens=self.tool_tokens,
            reportedTokens=self.reported_tokens,
        )


def find_beats(entries: Sequence[Entry]) -> list[Beat]:
    beats = []
    sizes: Counter[str] = Counter()
    for number, start, end in _spans(entries):
        span = entries[start:end]
        for entry in span:
            if entry.replaces_context:
                sizes = Counter(system=sizes["system"])
            for message in _added_by(entry):
                sizes[message.role] += estimate_message(message)
        beats.append(_describe(span, number, start, sizes))
    return beats


def context_at(
    entries: Sequence[Entry], beat: int | None = None, *, whole: bool = False
) -> list[Message]:
    """The context at the end of a Beat (by default the last), as `context_of` gives it."""
    return context_of(
        entries if beat is None else entries[: end_of_beat(entries, beat)], whole=whole
    )


def end_of_beat(entries: Sequence[Entry], beat: int) -> int:
    ends = {number: end for number, _, end in _spans(entries)}
    if beat not in ends:
        choices = f"choose {min(ends)} to {max(ends)}" if ends else "this session has none"
        raise ValueError(f"There is no beat {beat}: {choices}.")
    return ends[beat]


def context_of(entries: Iterable[Entry], *, whole: bool = False) -> list[Message]:
    """The valid context that these entries leave, starting from their last compaction.

    With `whole`, it is the full history, as if the tool had never compacted. To see what a
    compaction replaced, pass the entries before it.
    """
    messages: list[Message] = []
    prompted = False
    for entry in entries:
        prompted |= entry.kind in ("prompt", "carried")
        if entry.replaces_context:
            if whole:
                continue
            messages = [message for message in messages if message.role == "system"]
        messages += _added_by(entry)
    if not prompted:  # A sub-agent's task is injected: it is what its reply follows.
        for index, (message, following) in enumerate(pairwise([*messages, None])):
            is_answered = following is None or following.role == "assistant"
            if message and message.origin == INJECTED and is_answered:
                messages[index] = replace(message, origin="")
    # One model's thinking means nothing to another, and providers refuse it unsigned.
    return list(repair([replace(m, reasoning="") if m.reasoning else m for m in messages]))


def _added_by(entry: Entry) -> tuple[Message, ...]:
    if entry.replaces_context and not entry.message.text:
        return entry.kept
    return (entry.message, *entry.kept)


def _spans(entries: Sequence[Entry]) -> list[tuple[int, int, int]]:
    """Each Beat's number, start and end. A compaction between two Beats opens the later one."""
    starts: list[int] = []
    unprompted_work = False
    idle_compaction = None
    for position, entry in enumerate(entries):
        if entry.kind == "prompt":
            starts.append(position if idle_compaction is None else idle_compaction)
            idle_compaction = None
        elif entry.replaces_context and idle_compaction is None:
            idle_compaction = position
        elif entry.kind == "message":
            idle_compaction = None
            unprompted_work |= not starts and entry.message.role == "assistant"
    if unprompted_work:
        starts.insert(0, 0)
    if not starts:
        return []
    bounds = [0, *starts[1:], len(entries)]
    first = 0 if unprompted_work else 1
    return [(first + i, bounds[i], bounds[i + 1]) for i in range(len(starts))]


def _describe(span: Sequence[Entry], number: int, start: int, sizes: Counter[str]) -> Beat:
    opening = next((e for e in span if e.kind == "prompt"), None) or next(
        (e for e in reversed(span) if e.kind == "injected"), None
    )
    replies = [e for e in reversed(span) if e.message.role == "assistant"]
    tools = Counter(call.name for e in reversed(replies) for call in e.message.tool_calls)
    return Beat(
        number=number,
        start=start,
        end=start + len(span),
        at=(opening or span[0]).at,
        prompt=_excerpt(opening.message.text) if opening else "",
        outcome=_excerpt(next((e.message.text for e in replies if e.message.text.strip()), "")),
        tools=dict(tools.most_common()),
        errors=sum(e.message.is_error for e in span),
        compactions=sum(e.kind == "compaction" for e in span),
        user_tokens=sizes["user"] + sizes["system"],
        assistant_tokens=sizes["assistant"],
        tool_tokens=sizes["tool"],
        reported_tokens=next((e.reported_tokens for e in replies if e.reported_tokens), None),
    )


def _excerpt(text: str) -> str:
    return shorten(text.strip(), _EXCERPT_CHARS)
