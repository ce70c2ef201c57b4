"""Collects one session's messages as a reader meets them, and makes them a Transcript."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from compaction.context.messages import INJECTED, TOOL_SUMMARY, Message, Role, ToolCall
from compaction.context.text import shorten
from compaction.formats.fields import as_text, paragraphs, string
from explorer.transcripts.base.arrays import whole_escapes
from explorer.transcripts.base.call_log import CallLog, Logged
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import Attachment, Part
from explorer.transcripts.transcript import Entry, EntryKind, Transcript

_TITLE_CHARS = 120
_ORIGINS: dict[EntryKind, str] = {"compaction": TOOL_SUMMARY, "injected": INJECTED}


@dataclass(slots=True)
class Draft:
    """An Entry that later records may still add to."""

    serial: int
    """Its place among all that were added, whichever of them are dropped later."""
    role: Role
    kind: EntryKind
    at: datetime | None
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    call_id: str = ""
    tool_name: str = ""
    is_error: bool = False
    reported_tokens: int | None = None
    kept: tuple[Message, ...] = ()
    pinned: bool = False

    def say(self, text: str) -> None:
        self.text = paragraphs(self.text, text)

    def think(self, text: str) -> None:
        self.reasoning = paragraphs(self.reasoning, text)

    def message(self) -> Message:
        return Message(
            self.role,
            self.text,
            tuple(self.calls),
            self.call_id,
            self.tool_name,
            self.is_error,
            self.reasoning,
            origin=_ORIGINS.get(self.kind, ""),
            pinned=self.pinned,
        )

    @property
    def is_empty(self) -> bool:
        said = self.text or self.calls or self.reasoning
        return not said and self.role != "tool" and self.kind not in ("compaction", "return")


class Builder:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self.call_names: dict[str, str] = {}
        self.log = CallLog()
        self.attached: list[tuple[int, Part]] = []
        """Each with the serial of the draft that follows it."""
        self.next_serial = 0
        self.abandoned_prompts = 0
        self.title = ""
        self.project = ""
        self.branch = ""
        self.model = ""
        self.now: datetime | None = None
        """The time of the record being read; what is added takes it."""

    def system(self, text: str) -> None:
        self._add("system", "message", text)

    def user(self, text: str, kind: EntryKind = "prompt") -> Draft:
        return self._add("user", kind, text)

    def reply(self, text: str = "") -> Draft:
        return self._add("assistant", "message", text)

    def open_reply(self) -> Draft:
        """The reply being written, for tools that record one in pieces with no id."""
        last = self.drafts[-1] if self.drafts else None
        return last if last and last.role == "assistant" else self.reply()

    def compaction(self, summary: str, kept: Iterable[Message] = ()) -> Draft:
        draft = self._add("user", "compaction", summary)
        draft.kept = tuple(kept)
        return draft

    def return_to(self, live: Iterable[Message]) -> None:
        self._add("user", "return", "").kept = tuple(live)

    def call(self, reply: Draft, call_id: object, name: object, arguments: object) -> str:
        """Adds a tool call and returns its id, which is made up where the tool records none."""
        call = ToolCall(
            string(call_id) or f"call_unnamed_{len(self.call_names)}",
            string(name) or "unknown",
            whole_escapes(as_text(arguments)) or "{}",
        )
        if call not in reply.calls:
            reply.calls.append(call)
        self.call_names[call.id] = call.name
        return call.id

    def result(self, call_id: object, text: str, *, is_error: object = False) -> None:
        draft = self._add("tool", "message", text)
        draft.call_id = string(call_id)
        draft.tool_name = self.call_names.get(draft.call_id, "")
        draft.is_error = is_error is True

    def extend(self, reply: Draft, piece: Message) -> None:
        """Adds to a reply what a module of `compaction.formats` read."""
        reply.say(piece.text)
        reply.think(piece.reasoning)
        for call in piece.tool_calls:
            self.call(reply, call.id, call.name, call.arguments)

    def results(self, results: Sequence[Message]) -> bool:
        """Adds these tool results, and tells whether there were any."""
        for result in results:
            self.result(result.tool_call_id, result.text, is_error=result.is_error)
        return bool(results)

    def spend(self, call: Call, reply: Draft | None = None) -> Logged:
        """Adds a model call. Without the reply that it wrote, it is placed after the last draft."""
        if reply and call.purpose == "reply":
            reply.reported_tokens = call.prompt
        return self.log.add(call, reply.serial if reply else self.next_serial)

    def attach(self, parts: Iterable[Part]) -> None:
        self.attached += [(self.next_serial, part) for part in parts if part.tokens]

    def messages(self, start: int = 0) -> list[Message]:
        """What was said from this draft on, for a compaction that keeps it."""
        drafts = self.drafts[start:]
        return [d.message() for d in drafts if not d.is_empty and d.kind != "compaction"]

    def count_abandoned(self, branch: "Builder") -> None:
        """Counts the prompts and tool calls of a branch that the user went back from."""
        self.abandoned_prompts += sum(draft.kind == "prompt" for draft in branch.drafts)
        self.call_names = branch.call_names | self.call_names

    def finish(self, source: str, key: str, **details: Any) -> Transcript:
        """`details` are fields of Transcript; they win over what was collected."""
        drafts = [draft for draft in self.drafts if not draft.is_empty]
        entries = tuple(Entry(d.message(), d.kind, d.at, d.reported_tokens, d.kept) for d in drafts)
        serials = [draft.serial for draft in drafts]
        dropped = set(range(self.next_serial)) - {draft.serial for draft in self.drafts}
        times = [entry.at for entry in entries if entry.at]
        collected: dict[str, Any] = {
            "id": f"{source}:{key}",
            "title": _one_line(self.title or _opening(entries)),
            "project": self.project,
            "branch": self.branch,
            "model": self.model,
            "started_at": min(times, default=None),
            "updated_at": max(times, default=None),
            "tool_calls": len(self.call_names),
            "abandoned_prompts": self.abandoned_prompts,
            "output_tokens": self.log.output_tokens,
            "calls": tuple(self.log.placed(serials, dropped)),
            "attachments": tuple(
                Attachment(bisect_left(serials, serial), part)
                for serial, part in self.attached
                if serial not in dropped
            ),
        }
        collected |= {name: value for name, value in details.items() if value is not None}
        return Transcript(source=source, key=key, entries=entries, **collected)

    def _add(self, role: Role, kind: EntryKind, text: str) -> Draft:
        draft = Draft(self.next_serial, role, kind, self.now, text)
        self.next_serial += 1
        self.drafts.append(draft)
        return draft


def _opening(entries: tuple[Entry, ...]) -> str:
    """The first prompt; failing that, what the first reply answered, such as a sub-agent's task."""
    prompts = [entry.message.text for entry in entries if entry.kind == "prompt"]
    if prompts:  # a bare command, such as /init, tells no session from another
        return next((text for text in prompts if not re.fullmatch(r"/\S+", text)), prompts[0])
    task = ""
    answered = False
    for entry in entries:
        if entry.kind == "injected" and not answered:
            task = entry.message.text
        elif entry.message.role == "assistant" and not answered:
            task, answered = task or entry.message.text, True
    return task


def _one_line(text: str) -> str:
    return shorten(" ".join(text.lstrip()[: 4 * _TITLE_CHARS].split()), _TITLE_CHARS)
