"""pi: a tree of entries, whose live branch is the last entry and its ancestors."""

import re
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import anthropic
from compaction.formats.fields import (
    content_text,
    count,
    dig,
    mapping,
    mappings,
    moment,
    string,
)
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import MISSHAPEN, Reading
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.beats import context_of
from explorer.transcripts.pi.usage import Setup
from explorer.transcripts.transcript import Transcript

NAME = "pi"

_SKILL = re.compile(r'<skill name="([^"]+)" location="')


def project_folder(project: Path) -> Path:
    """Where a project keeps sessions of its own."""
    return project / ".pi" / "sessions"


class _Branch(Builder):
    def __init__(self) -> None:
        super().__init__()
        self._first_drafts: dict[str | int | None, int] = {}
        """By an entry's id, and by its index, which is how version 1 names it."""

    def add_live(self, index: int, line: Json) -> None:
        self._first_drafts[index] = self._first_drafts[string(line.get("id"))] = len(self.drafts)
        if line.get("type") == "compaction":
            kept = string(line.get("firstKeptEntryId")) or count(line.get("firstKeptEntryIndex"))
            _add_compaction(self, line, self._first_drafts.get(kept))
        else:
            _add(self, line)

    def context(self) -> list[Message]:
        return context_of(self.finish(NAME, "").entries)


def _read(reading: Reading) -> Iterator[Transcript]:
    lines = list(reading.records())
    header = next((line for line in lines if line.get("type") == "session"), {})
    session, abandoned = _Branch(), Builder()
    session.project = string(header.get("cwd"))
    live = {index: lines[index] for index in _live_branch(lines)}
    setup, last_id = Setup(), None
    for index, line in enumerate(lines):
        first = len(session.drafts)
        if index in live:
            session.add_live(index, line)
        else:
            _add(abandoned, line)
        if session.log.logged and line.get("parentId", last_id) != last_id:
            session.log.note_rewind()
        last_id = line.get("id")
        setup.note(line)
        if call := setup.call_of(line, moment(line.get("timestamp")), is_live=index in live):
            session.spend(call, session.drafts[first] if len(session.drafts) > first else None)
        reading.note_unknown(line, "message")
        if line.get("type") == "session_info":
            session.title = string(line.get("name"))
        elif line.get("type") == "message" and not string(dig(line, "message", "role")):
            reading.skipped[MISSHAPEN] += 1
    origin = string(header.get("parentSession") or header.get("branchedFrom"))
    session.count_abandoned(abandoned)
    _apply_edits(session, live)
    yield session.finish(
        NAME,
        reading.path.stem,
        id=_session_id(reading.path),
        forked_from=origin and _session_id(Path(origin)),
    )


def _apply_edits(session: _Branch, live: dict[int, Json]) -> None:
    """An edit changes what the model is sent, not the history. So the edited context comes last."""
    edits = {
        string(line.get("targetId")): mapping(line.get("replacement")).get("content")
        for line in live.values()
        if line.get("type") == "context_edit"
    }
    if not edits:
        return
    edited = _Branch()
    for index, line in live.items():
        if (key := string(line.get("id"))) in edits:
            new = {"content": edits[key]}
            line = line | new | {"message": mapping(line.get("message")) | new}
            line |= {"type": "omitted"} if edits[key] is None else {}
        edited.add_live(index, line)
    if (context := edited.context()) != session.context():
        session.return_to(context)


def _live_branch(lines: list[Json]) -> list[int]:
    """Indexes of the live entries. Where a link is missing, the line before is the parent."""
    indexes = {string(line.get("id")): index for index, line in enumerate(lines)}
    branch, index = [], len(lines) - 1
    while index >= 0:
        branch.append(index)
        line = lines[index]
        if line.get("parentId", "") is None:
            break
        parent = indexes.get(string(line.get("parentId")) or "no parent", index)
        index = parent if parent < index else index - 1
    return branch[::-1]


def _add(session: Builder, line: Json) -> None:
    session.now = moment(line.get("timestamp"))
    match line.get("type"):
        case "message":
            _add_message(session, mapping(line.get("message")))
        case "branch_summary":
            session.user(string(line.get("summary")), "injected")
        case "custom_message":
            session.user(content_text(line.get("content")), "injected")


def _add_message(session: Builder, message: Json) -> None:
    content = message.get("content")
    match message.get("role"):
        case "user":
            _add_prompt(session, content_text(content))
        case "assistant":
            session.extend(session.reply(), anthropic.read_reply(content))
            session.model = string(message.get("model")) or session.model
        case "toolResult":
            call_id = message.get("toolCallId")
            session.result(call_id, content_text(content), is_error=message.get("isError"))
        case "bashExecution":
            command, output = string(message.get("command")), string(message.get("output"))
            session.user(f"$ {command}\n{output}", "injected")
        case "custom" | "hookMessage":
            session.user(content_text(content), "injected")


def _add_prompt(session: Builder, text: str) -> None:
    """`/skill:NAME ARGUMENTS` is stored as the skill's text, and then the arguments."""
    skill, end, arguments = text.partition("\n</skill>")
    if end and (opening := _SKILL.match(skill)):
        session.user(f"/skill:{opening[1]} {arguments.strip()}".strip())
        session.user(skill + end, "injected")
    else:
        session.user(text)


def _add_compaction(session: Builder, line: Json, first_kept: int | None) -> None:
    tail = Builder()
    for message in mappings(line.get("retainedTail")):
        _add_message(tail, mapping(message.get("message")) or message)
    kept = tail.messages() or ([] if first_kept is None else session.messages(first_kept))
    session.now = moment(line.get("timestamp"))
    session.compaction(string(line.get("summary")), kept)


def _session_id(path: Path) -> str:
    if path.parts[-3:-1] == (".pi", "sessions"):
        return f"piloc:{path.parents[2]}:{path.name}"
    below = path.parts[-2:] if path.parent.name.startswith("--") else path.parts[-1:]
    return re.sub("-{2,}", "--", "-".join((NAME, *below)))


def _locate(search: Search) -> Iterator[Path]:
    home = folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
    yield from search.under(folder_from("PI_CODING_AGENT_SESSION_DIR", home / "sessions"), ".jsonl")
    yield from search.under(project_folder(Path.cwd()), ".jsonl")


def _recognises(sample: Sample) -> bool:
    return any(
        (line.get("type") == "session" and "id" in line)
        or (line.get("type") == "message" and "parentId" in line)
        or dig(line, "message", "role") == "toolResult"
        or dig(line, "message", "stopReason")
        for line in sample.records
    )


SOURCE = Source(name=NAME, label="pi", locate=_locate, recognises=_recognises, read=_read)
