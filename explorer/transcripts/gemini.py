"""Gemini CLI: a log of edits to a list of messages or, before 0.39, the list itself."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats import gemini
from compaction.formats.fields import (
    content_text,
    count,
    mapping,
    mappings,
    moment,
    string,
    total,
)
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.files import Reading, first_record, open_text
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.calls import Call, Purpose
from explorer.transcripts.transcript import Transcript

NAME = "gemini"

_NOT_PROMPTS = ("/", "?", "<session_context>", "<hook_context>")


def _read(reading: Reading) -> Iterator[Transcript]:
    path = reading.path
    meta, live, every = _replay(reading)
    session, rest = Builder(), Builder()
    is_subagent = meta.get("kind") == "subagent" or path.parent.parent.name == "chats"
    undone_before = _undone_before(live, every)
    for name in [*live, None]:
        for message in undone_before[name]:
            _add(rest, message, is_subagent)
            if call := _call_of(message, "abandoned"):
                session.spend(call)
        if undone_before[name]:
            session.log.note_rewind()
        if name is not None:
            reply = _add(session, live[name], is_subagent)
            if call := _call_of(live[name], "reply"):
                session.spend(call, reply)
    session.title = "" if is_subagent else string(meta.get("summary"))  # there, it is the answer
    session.project = _project(path, string(meta.get("projectHash")))
    key = string(meta.get("sessionId")) or path.stem
    parent = path.parent.name if path.parent.parent.name == "chats" else ""
    session.count_abandoned(rest)
    yield session.finish(
        NAME,
        f"{parent}:{key}" if parent else key,
        parent_id=parent and f"{NAME}:{parent}",
        rank=int(path.suffix == ".jsonl"),  # resuming an old session leaves its .json behind
    )


def _replay(reading: Reading) -> tuple[Json, dict[str, Json], dict[str, Json]]:
    """The metadata and, by id, the live messages and all that ever were."""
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
    return meta, live, every


def _undone_before(live: dict[str, Json], every: dict[str, Json]) -> dict[str | None, list[Json]]:
    """The messages that are not live, by the live one that was written next, if any was."""
    undone: dict[str | None, list[Json]] = defaultdict(list)
    for name, message in every.items():
        if name in live:
            undone[name] = undone.pop(None, [])
        else:
            undone[None].append(message)
    return undone


def _call_of(message: Json, purpose: Purpose) -> Call | None:
    if message.get("type") != "gemini" or not (tokens := mapping(message.get("tokens"))):
        return None
    prompt, cached = count(tokens.get("input")), count(tokens.get("cached"))
    stamp = string(message.get("timestamp"))
    return Call(
        id=stamp and f"{string(message.get('id'))} {stamp}",
        at=moment(stamp),
        model=string(message.get("model")),
        provider="google",
        purpose=purpose,
        fresh_input=prompt and max(prompt - (cached or 0), 0),
        cache_read=cached,
        output=total(tokens, "output", "thoughts"),
        reasoning=count(tokens.get("thoughts")),
    )


def _add(session: Builder, message: Json, is_subagent: bool) -> Draft | None:
    """Returns the reply, if the message is one."""
    session.now = moment(message.get("timestamp"))
    text = content_text(message.get("content"))
    if message.get("type") == "user":
        injected = is_subagent or text.lstrip().startswith(_NOT_PROMPTS)
        session.user(text.strip(), "injected" if injected else "prompt")
    elif message.get("type") == "gemini":
        reply = session.reply(text)
        for thought in mappings(message.get("thoughts")):
            reply.think(f"{string(thought.get('subject'))}: {string(thought.get('description'))}")
        session.model = string(message.get("model")) or session.model
        for call in mappings(message.get("toolCalls")):
            call_id = session.call(reply, call.get("id"), call.get("name"), call.get("args"))
            if result := call.get("result"):
                failed = call.get("status") in ("error", "cancelled")
                session.result(call_id, _result_text(result), is_error=failed)
        return reply
    return None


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


def _locate(search: Search) -> Iterator[Path]:
    home = folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    for chats in search.matching(home, "tmp/*/chats"):
        yield from search.under(chats, ".json", ".jsonl")


def _recognises(sample: Sample) -> bool:
    return any(
        {"sessionId", "projectHash"} <= record.keys() or record.get("type") == "gemini"
        for record in sample.records
    )


SOURCE = Source(name=NAME, label="Gemini CLI", locate=_locate, recognises=_recognises, read=_read)
