"""Gemini CLI: a log of edits to a list of messages or, before 0.39, the list itself."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats import gemini
from compaction.formats.fields import (
    content_text,
    mapping,
    mappings,
    moment,
    string,
    total,
)
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import Reading, first_record, open_text
from explorer.transcripts.base.source import Sample, Source, files_under, folder_from
from explorer.transcripts.transcript import Transcript

NAME = "gemini"

_NOT_PROMPTS = ("/", "?", "<session_context>", "<hook_context>")


def _read(reading: Reading) -> Iterator[Transcript]:
    path = reading.path
    meta, live, abandoned = _replay(reading)
    session, rest = Builder(), Builder()
    is_subagent = meta.get("kind") == "subagent" or path.parent.parent.name == "chats"
    for message in live:
        _add(session, message, is_subagent)
    for message in abandoned:
        _add(rest, message, is_subagent)
    session.spend(rest.output_tokens)
    session.title = "" if is_subagent else string(meta.get("summary"))  # there, it is the answer
    session.project = _project(path, string(meta.get("projectHash")))
    key = string(meta.get("sessionId")) or path.stem
    parent = path.parent.name if path.parent.parent.name == "chats" else ""
    yield session.finish(
        NAME,
        f"{parent}:{key}" if parent else key,
        parent_id=parent and f"{NAME}:{parent}",
        tool_calls=len(session.call_names | rest.call_names),
        abandoned_prompts=sum(draft.kind == "prompt" for draft in rest.drafts),
        rank=int(path.suffix == ".jsonl"),  # resuming an old session leaves its .json behind
    )


def _replay(reading: Reading) -> tuple[Json, list[Json], list[Json]]:
    """The metadata, the live messages and the others."""
    meta: Json = {}
    live: dict[str, Json] = {}
    every: dict[str, Json] = {}
    for record in reading.records():
        if "$rewindTo" in record:
            target = string(record["$rewindTo"])
            while target in live:
                live.popitem()
        elif message_id := string(record.get("id")):
            live[message_id] = every[message_id] = record
        else:
            changes = mapping(record.get("$set")) or record
            meta |= changes
            if "messages" in changes:
                messages = enumerate(mappings(changes["messages"]))
                live = {string(m.get("id")) or f"#{index}": m for index, m in messages}
                every |= live
    return meta, list(live.values()), [m for name, m in every.items() if name not in live]


def _add(session: Builder, message: Json, is_subagent: bool) -> None:
    session.now = moment(message.get("timestamp"))
    text = content_text(message.get("content"))
    if message.get("type") == "user":
        injected = is_subagent or text.lstrip().startswith(_NOT_PROMPTS)
        session.user(text.strip(), "injected" if injected else "prompt")
    elif message.get("type") == "gemini":
        reply = session.reply(text)
        for thought in mappings(message.get("thoughts")):
            reply.think(f"{string(thought.get('subject'))}: {string(thought.get('description'))}")
        reply.reported_tokens = total(message.get("tokens"), "input")
        session.spend(total(message.get("tokens"), "output", "thoughts"))
        session.model = string(message.get("model")) or session.model
        for call in mappings(message.get("toolCalls")):
            call_id = session.call(reply, call.get("id"), call.get("name"), call.get("args"))
            if result := call.get("result"):
                failed = call.get("status") in ("error", "cancelled")
                session.result(call_id, _result_text(result), is_error=failed)


def _result_text(result: object) -> str:
    return "\n".join(found.text for found in gemini.read_results(result)) or content_text(result)


def _project(path: Path, project_hash: str) -> str:
    """The folder is named for the project's short name or, formerly, the hash of its path."""
    folder = next((parent.parent for parent in path.parents if parent.name == "chats"), None)
    if folder is None:
        return ""
    if (marker := folder / ".project_root").is_file():
        with open_text(marker, errors="replace") as file:
            return file.read(4096).strip()
    listed = mapping(first_record(folder.parent.parent / "projects.json").get("projects"))
    for project, name in listed.items():
        if name == folder.name or hashlib.sha256(project.encode()).hexdigest() == project_hash:
            return project
    return ""


def _find() -> Iterator[Path]:
    home = folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    for chats in home.glob("tmp/*/chats"):
        yield from files_under(chats, ".json", ".jsonl")


def _recognises(sample: Sample) -> bool:
    return any(
        {"sessionId", "projectHash"} <= record.keys() or record.get("type") == "gemini"
        for record in sample.records
    )


SOURCE = Source(name=NAME, label="Gemini CLI", find=_find, recognises=_recognises, read=_read)
