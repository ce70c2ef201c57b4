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
    total,
)
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import MISSHAPEN, Reading
from explorer.transcripts.base.source import Sample, Source, files_under, folder_from
from explorer.transcripts.transcript import Transcript

NAME = "pi"


def project_folder(project: Path) -> Path:
    """Where a project keeps sessions of its own."""
    return project / ".pi" / "sessions"


def _read(reading: Reading) -> Iterator[Transcript]:
    lines = list(reading.records())
    header = next((line for line in lines if line.get("type") == "session"), {})
    session, abandoned = Builder(), Builder()
    session.project = string(header.get("cwd"))
    live = _live_branch(lines)
    first_drafts: dict[str | int | None, int] = {}
    for index in live:
        line = lines[index]
        first_drafts[index] = first_drafts[string(line.get("id"))] = len(session.drafts)
        if line.get("type") == "compaction":
            first_kept = string(line.get("firstKeptEntryId")) or count(
                line.get("firstKeptEntryIndex")
            )
            _add_compaction(session, line, first_drafts.get(first_kept))
        else:
            _add(session, line)
    for index in sorted(set(range(len(lines))) - set(live)):
        _add(abandoned, lines[index])
    for line in lines:
        reading.note_unknown(line, "message")
        if line.get("type") == "session_info":
            session.title = string(line.get("name"))
        elif line.get("type") == "message" and not string(dig(line, "message", "role")):
            reading.skipped[MISSHAPEN] += 1
    session.spend(abandoned.output_tokens)
    origin = string(header.get("parentSession") or header.get("branchedFrom"))
    yield session.finish(
        NAME,
        reading.path.stem,
        id=_session_id(reading.path),
        forked_from=origin and _session_id(Path(origin)),
        tool_calls=len(session.call_names | abandoned.call_names),
        abandoned_prompts=sum(draft.kind == "prompt" for draft in abandoned.drafts),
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
            session.user(content_text(content))
        case "assistant":
            reply = session.reply()
            session.extend(reply, anthropic.read_reply(content))
            reply.reported_tokens = total(message.get("usage"), "input", "cacheRead", "cacheWrite")
            session.spend(total(message.get("usage"), "output"))
            session.model = string(message.get("model")) or session.model
        case "toolResult":
            call_id = message.get("toolCallId")
            session.result(call_id, content_text(content), is_error=message.get("isError"))
        case "bashExecution":
            command, output = string(message.get("command")), string(message.get("output"))
            session.user(f"$ {command}\n{output}", "injected")
        case "custom" | "hookMessage":
            session.user(content_text(content), "injected")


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


def _find() -> Iterator[Path]:
    home = folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
    yield from files_under(folder_from("PI_CODING_AGENT_SESSION_DIR", home / "sessions"), ".jsonl")
    yield from files_under(project_folder(Path.cwd()), ".jsonl")


def _recognises(sample: Sample) -> bool:
    return any(
        (line.get("type") == "session" and "id" in line)
        or (line.get("type") == "message" and "parentId" in line)
        or dig(line, "message", "role") == "toolResult"
        or dig(line, "message", "stopReason")
        for line in sample.records
    )


SOURCE = Source(name=NAME, label="pi", find=_find, recognises=_recognises, read=_read)
