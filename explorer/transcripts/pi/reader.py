"""pi: a tree of entries, whose live branch is the last entry and its ancestors."""

import re
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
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
from explorer.transcripts.pi.usage import Setup
from explorer.transcripts.transcript import Transcript

NAME = "pi"

_SKILL = re.compile(r'<skill name="([^"]+)" location="')


def project_folder(project: Path) -> Path:
    """Where a project keeps sessions of its own."""
    return project / ".pi" / "sessions"


def _read(reading: Reading) -> Iterator[Transcript]:
    lines = list(reading.records())
    header = next((line for line in lines if line.get("type") == "session"), {})
    session, abandoned = Builder(), Builder()
    session.project = string(header.get("cwd"))
    live = set(_live_branch(lines))
    first_drafts: dict[str | int | None, int] = {}
    setup, last_id = Setup(), None
    for index, line in enumerate(lines):
        first = len(session.drafts)
        if index not in live:
            _add(abandoned, line)
        elif line.get("type") == "compaction":
            kept = string(line.get("firstKeptEntryId")) or count(line.get("firstKeptEntryIndex"))
            first_drafts[index] = first_drafts[string(line.get("id"))] = first
            _add_compaction(session, line, first_drafts.get(kept))
        else:
            first_drafts[index] = first_drafts[string(line.get("id"))] = first
            _add(session, line)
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
    yield session.finish(
        NAME,
        reading.path.stem,
        id=_session_id(reading.path),
        forked_from=origin and _session_id(Path(origin)),
    )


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
