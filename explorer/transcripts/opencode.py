"""OpenCode: sessions, messages and parts, in a database, in loose files or in one export."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats.fields import (
    as_text,
    content_text,
    count,
    dig,
    mapping,
    mappings,
    moment,
    string,
    total,
)
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.files import (
    Reading,
    TranscriptError,
    is_database,
    open_database,
    table_names,
    write_ahead_log,
)
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.calls import Call, Purpose, recorded_cost
from explorer.transcripts.transcript import Transcript

NAME = "opencode"

_VERSION_1 = {"session", "message", "part"}
_VERSION_2 = {"session_v2", "session_message"}

Messages = Iterable[tuple[Json, list[Json]]]
"""Each message with its parts."""


def _read(reading: Reading) -> Iterator[Transcript]:
    if is_database(reading.path):
        with open_database(reading.path) as database:
            yield from _read_database(database, reading)
        return
    record = next(reading.records(), {})
    if "info" in record:
        exported = mappings(record.get("messages"))
        messages = [(mapping(m.get("info")), mappings(m.get("parts"))) for m in exported]
        yield _transcript(mapping(record["info"]), messages)
    else:
        yield _transcript({"id": reading.path.stem} | record, _loose_messages(reading))


def _read_database(database: sqlite3.Connection, reading: Reading) -> Iterator[Transcript]:
    tables = table_names(database)
    if not (tables >= _VERSION_1 or tables >= _VERSION_2):
        raise TranscriptError("Its tables are those of no known version of OpenCode.")
    seen = set()
    # A session that was carried over to version 2 leaves stale rows in the old tables.
    for table, needed, contents, messages in (
        ("session_v2", _VERSION_2, ["session_message"], _messages_2),
        ("session", _VERSION_1, ["message", "part"], _messages_1),
    ):
        if not tables >= needed:
            continue
        sizes = [_sizes(database, name) for name in contents]
        for row in database.execute(f"SELECT * FROM {table}").fetchall():
            info = _session_info(dict(row), reading)
            key = info["id"]
            revision = as_text([info, *(size.get(key) for size in sizes)])
            if key not in seen and key in sizes[0]:
                seen.add(key)
                if not reading.is_unchanged(key, revision):
                    yield _transcript(info, messages(database, key, reading), revision)


def _sizes(database: sqlite3.Connection, table: str) -> dict[str, tuple[int, float]]:
    """Rows change in place, and need not touch their session's time when they do."""
    query = f"SELECT session_id, count(*), total(length(data)) FROM {table} GROUP BY session_id"
    return {key: (rows, size) for key, rows, size in database.execute(query)}


def _session_info(row: Json, reading: Reading) -> Json:
    return {
        "id": string(row.get("id")),
        "title": string(row.get("title")),
        "directory": string(row.get("directory")),
        "parentID": string(row.get("parent_id")),
        "revert": {"messageID": reading.record(row.get("revert")).get("messageID")},
        "time": {"created": row.get("time_created"), "updated": row.get("time_updated")},
    }


def _messages_1(database: sqlite3.Connection, key: str, reading: Reading) -> Messages:
    in_order = "WHERE session_id = ? ORDER BY time_created, id"
    parts = defaultdict(list)
    for owner, data in database.execute(f"SELECT message_id, data FROM part {in_order}", [key]):
        parts[owner].append(reading.record(data))
    for name, data in database.execute(f"SELECT id, data FROM message {in_order}", [key]):
        yield reading.record(data) | {"id": name}, parts[name]


def _messages_2(database: sqlite3.Connection, key: str, reading: Reading) -> Messages:
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for role, data in database.execute(query, [key]):
        message = reading.record(data)
        parts = mappings(message.get("content")) or [{"type": "text", "text": message.get("text")}]
        yield message | {"role": role, "modelID": dig(message, "model", "id")}, parts


def _loose_messages(reading: Reading) -> Messages:
    storage = reading.path.parent.parent.parent
    for file in _json_files(storage / "message" / reading.path.stem):
        parts = _json_files(storage / "part" / file.stem)
        message = next(reading.records(file), {})
        yield message, [part for path in parts for part in reading.records(path)]


def _transcript(info: Json, messages: Messages, revision: str = "") -> Transcript:
    live, undone = Builder(), Builder()
    session, parent = live, string(info.get("parentID"))
    first_undone = string(dig(info, "revert", "messageID"))
    for message, parts in messages:
        if first_undone and message.get("id") == first_undone:
            session = undone
        session.now = moment(dig(message, "time", "created"))
        if message.get("role") == "user":
            _add_user(session, parts, by_person=not parent)
        elif message.get("role") == "assistant":
            first = len(session.drafts)
            _add_reply(session, message, parts)
            if call := _call_of(message, is_live=session is live):
                live.spend(call, live.drafts[first] if session is live else None)
    live.title, live.project = string(info.get("title")), string(info.get("directory"))
    live.count_abandoned(undone)
    return live.finish(
        NAME,
        string(info.get("id")),
        parent_id=parent and f"{NAME}:{parent}",
        started_at=moment(dig(info, "time", "created")),
        updated_at=moment(dig(info, "time", "updated")),
        revision=revision,
        rank=int(bool(revision)),
    )


def _add_user(session: Builder, parts: list[Json], *, by_person: bool) -> None:
    texts = [part for part in parts if part.get("type") == "text" and not part.get("ignored")]
    typed = content_text([part for part in texts if not part.get("synthetic")])
    attached = " ".join("[file]" for part in parts if part.get("type") == "file")
    session.user(typed or attached, "prompt" if by_person else "injected")
    session.user(content_text([part for part in texts if part.get("synthetic")]), "injected")


def _call_of(message: Json, *, is_live: bool) -> Call | None:
    if not (tokens := mapping(message.get("tokens"))):
        return None
    purpose: Purpose = "reply" if is_live else "abandoned"
    created = dig(message, "time", "created")
    return Call(
        # A fork gives its copies new ids, and keeps their times.
        id=f"{created} {tokens.get('input')} {tokens.get('output')}" if created else "",
        at=moment(created),
        model=string(message.get("modelID")),
        provider=string(message.get("providerID") or dig(message, "model", "providerID")),
        purpose="compaction" if message.get("summary") is True else purpose,
        fresh_input=count(tokens.get("input")),
        cache_read=count(dig(tokens, "cache", "read")),
        cache_write_5m=count(dig(tokens, "cache", "write")),
        output=total(tokens, "output", "reasoning"),
        reasoning=count(tokens.get("reasoning")),
        recorded_cost=recorded_cost(message.get("cost")),
    )


def _add_reply(session: Builder, message: Json, parts: list[Json]) -> None:
    if message.get("summary") is True:
        session.compaction(content_text([part for part in parts if part.get("type") == "text"]))
        return
    session.model = string(message.get("modelID")) or session.model
    reply = session.reply()
    for part in parts:
        match part.get("type"):
            case "text":
                if reply.calls:  # said after the results came back
                    reply = session.reply()
                reply.say(string(part.get("text")))
            case "reasoning":
                reply.think(string(part.get("text")))
            case "tool":
                _add_tool(session, reply, part)


def _add_tool(session: Builder, reply: Draft, part: Json) -> None:
    state = mapping(part.get("state"))
    name = part.get("tool") or part.get("name")
    call_id = session.call(reply, part.get("callID") or part.get("id"), name, state.get("input"))
    if state.get("status") == "error":
        session.result(call_id, as_text(state.get("error")), is_error=True)
    elif state.get("status") == "completed":
        session.result(call_id, as_text(state.get("output")) or content_text(state.get("content")))


def _json_files(folder: Path) -> list[Path]:
    """Ids ascend with time, so the order of the names is that of the conversation."""
    return sorted(folder.glob("*.json"))


def _is_loose(path: Path, *kinds: str) -> bool:
    return len(path.parts) > 4 and path.parts[-4] == "storage" and path.parts[-3] in kinds


def _companions(path: Path) -> list[Path]:
    if not _is_loose(path, "session"):
        return [write_ahead_log(path)]
    return _json_files(path.parents[2] / "message" / path.stem)


def _locate(search: Search) -> Iterator[Path]:
    home = folder_from("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode"
    if chosen := os.environ.get("OPENCODE_DB"):
        yield home / Path(chosen).expanduser()
    else:
        yield from search.matching(home, "opencode*.db")
    yield from search.matching(home, "storage/session/*/*.json")


def _recognises(sample: Sample) -> bool:
    return (
        sample.tables >= _VERSION_1
        or sample.tables >= _VERSION_2
        or _is_loose(sample.path, "session")
        or any(dig(record, "info", "id") and "messages" in record for record in sample.records)
    )


SOURCE = Source(
    name=NAME,
    label="OpenCode",
    locate=_locate,
    recognises=_recognises,
    read=_read,
    companions=_companions,
    ignores=lambda path: _is_loose(path, "message", "part"),
)
