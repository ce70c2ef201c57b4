"""Cursor's `state.vscdb`. It also holds credentials, so only the keys named here are read."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from compaction.context.json_values import Json
from compaction.formats.fields import (
    as_text,
    dig,
    mapping,
    mappings,
    moment,
    string,
    total,
)
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import (
    Reading,
    TranscriptError,
    first_record,
    open_database,
    table_names,
)
from explorer.transcripts.calls import Call
from explorer.transcripts.transcript import Transcript

FILE_NAME = "state.vscdb"

_NAME = "cursor"
_WITH_PREFIX = "FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';'"
_CHAT_PANEL = "workbench.panel.aichat.view.aichat.chatdata"
_USER, _ASSISTANT = 1, 2


@dataclass(slots=True)
class _Places:
    """Where each chat belongs. Cursor has moved this list twice, so all three are merged."""

    workspaces: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    """By workspace, or by chat where that names no workspace."""

    def note(self, chat: str, header: Json) -> None:
        if workspace := string(dig(header, "workspaceIdentifier", "id")):
            self.workspaces[chat] = workspace
        if folder := string(dig(header, "workspaceIdentifier", "uri", "fsPath")):
            self.folders[self.workspaces.get(chat, chat)] = folder

    def session_id(self, chat: str) -> str:
        return ":".join(filter(None, (_NAME, self.workspaces.get(chat), chat)))

    def project(self, chat: str) -> str:
        return self.folders.get(self.workspaces.get(chat, chat), "")


def read(reading: Reading) -> Iterator[Transcript]:
    with open_database(reading.path) as database:
        if reading.path.parent.parent.name == "workspaceStorage":
            yield from _workspace_chats(database, reading)
        elif "cursorDiskKV" in table_names(database):
            yield from _chats(database, reading)
        else:
            raise TranscriptError("Its tables are those of no known version of Cursor.")


def _chats(database: sqlite3.Connection, reading: Reading) -> Iterator[Transcript]:
    places = _places(database, reading)
    parents: dict[str, str] = {}
    marks: dict[str, int] = {}
    for key, value in database.execute(f"SELECT key, value {_WITH_PREFIX}", ["composerData"]):
        chat, composer = key.partition(":")[2], reading.record(value)
        places.note(chat, composer)
        marks[chat] = len(value or "") + (total(composer, "lastUpdatedAt") or 0)
        children = composer.get("subagentComposerIds")
        if isinstance(children, list):
            parents |= {string(child): chat for child in children}
    for chat, mark in marks.items():
        parent = places.session_id(parents[chat]) if chat in parents else ""
        size = f"SELECT count(*), max(rowid), total(length(value)) {_WITH_PREFIX}"
        rows = tuple(database.execute(size, [f"bubbleId:{chat}"]).fetchone())
        revision = as_text([mark, rows, parent, places.session_id(chat), places.project(chat)])
        if reading.is_unchanged(chat, revision):
            continue
        composer = _value(database, "cursorDiskKV", f"composerData:{chat}", reading)
        session = Builder()
        session.model = string(dig(composer, "modelConfig", "modelName"))
        for bubble in _bubbles(database, chat, composer, reading):
            _add(session, bubble, by_person=not parent)
        if session.drafts:  # many chats are empty drafts
            session.title, session.project = string(composer.get("name")), places.project(chat)
            yield session.finish(
                _NAME,
                chat,
                id=places.session_id(chat),
                parent_id=parent,
                started_at=moment(composer.get("createdAt")),
                updated_at=moment(composer.get("lastUpdatedAt")),
                revision=revision,
                rank=1,  # the agent transcript of the same chat has no results
            )


def _bubbles(
    database: sqlite3.Connection, chat: str, composer: Json, reading: Reading
) -> Iterator[Json]:
    rows = database.execute(f"SELECT key, value {_WITH_PREFIX}", [f"bubbleId:{chat}"])
    by_key = {key.split(":", 2)[2]: reading.record(value) for key, value in rows}
    by_id = {string(bubble.get("bubbleId")): bubble for bubble in by_key.values() if bubble}
    for header in mappings(composer.get("fullConversationHeadersOnly")):
        name = string(header.get("bubbleId"))
        if bubble := by_key.get(name) or by_id.get(name):
            yield header | bubble
    yield from mappings(composer.get("conversation"))


def _add(session: Builder, bubble: Json, *, by_person: bool) -> None:
    session.now = moment(bubble.get("createdAt"))
    text = string(bubble.get("text"))
    if bubble.get("type") == _USER:
        session.user(text, "prompt" if by_person else "injected")
    elif bubble.get("type") == _ASSISTANT:
        reply = session.open_reply()
        reply.say(text)
        reply.think(string(dig(bubble, "thinking", "text")))
        # Cursor writes a zero where it did not count.
        if output := total(bubble.get("tokenCount"), "outputTokens"):
            call = Call(
                id=string(bubble.get("usageUuid")),
                at=session.now,
                model=string(dig(bubble, "modelInfo", "modelName")) or session.model,
                fresh_input=total(bubble.get("tokenCount"), "inputTokens") or None,
                output=output,
            )
            session.spend(call, reply)
        tool = mapping(bubble.get("toolFormerData"))
        if name := tool.get("name"):
            arguments = tool.get("rawArgs") or tool.get("params")
            call_id = session.call(reply, tool.get("toolCallId"), name, arguments)
            if (result := tool.get("result") or tool.get("error")) is not None:
                session.result(call_id, as_text(result), is_error=tool.get("status") == "error")


def _places(database: sqlite3.Connection, reading: Reading) -> _Places:
    places = _Places()
    for folder in reading.path.parent.parent.glob("workspaceStorage/*"):
        places.folders[folder.name] = _project_of(folder)
        try:
            with open_database(folder / FILE_NAME) as workspace:
                listed = _value(workspace, "ItemTable", "composer.composerData", reading)
        except TranscriptError:
            continue  # it is reported when it is read for itself
        for header in mappings(listed.get("allComposers")):
            places.workspaces[string(header.get("composerId"))] = folder.name
    listed = _value(database, "ItemTable", "composer.composerHeaders", reading)
    for header in mappings(listed.get("allComposers")):
        places.note(string(header.get("composerId")), header)
    if "composerHeaders" in table_names(database):
        rows = database.execute("SELECT composerId, workspaceId FROM composerHeaders")
        places.workspaces |= {string(chat): name for chat, name in rows if string(name)}
    return places


def _workspace_chats(database: sqlite3.Connection, reading: Reading) -> Iterator[Transcript]:
    """Older versions kept whole chats in each workspace's database, under two keys."""
    folder = reading.path.parent
    listed = _value(database, "ItemTable", "composer.composerData", reading)
    tabs = _value(database, "ItemTable", _CHAT_PANEL, reading).get("tabs")
    has_chats = bool(listed.get("allComposers") or listed.get("hasMigratedComposerData"))
    for chat in [*map(_as_composer, mappings(tabs)), *mappings(listed.get("allComposers"))]:
        session = Builder()
        for bubble in mappings(chat.get("conversation")):
            _add(session, bubble, by_person=True)
            session.model = string(bubble.get("modelType")) or session.model
        if session.messages() and (key := string(chat.get("composerId"))):
            has_chats = True
            session.title, session.project = string(chat.get("name")), _project_of(folder)
            yield session.finish(
                _NAME,
                key,
                id=f"{_NAME}:{folder.name}:{key}",
                started_at=moment(chat.get("createdAt")),
                updated_at=moment(chat.get("lastUpdatedAt")),
            )
    if not has_chats:
        yield from _prompts_only(database, reading)


def _as_composer(tab: Json) -> Json:
    """A tab of the chat panel, in the shape that replaced it."""
    bubbles = [
        {
            "type": _USER if bubble.get("type") == "user" else _ASSISTANT,
            "text": bubble.get("rawText") or bubble.get("text") or dig(bubble, "delegate", "a"),
            "modelType": bubble.get("modelType"),
        }
        for bubble in mappings(tab.get("bubbles"))
    ]
    return {
        "composerId": tab.get("tabId"),
        "name": tab.get("chatTitle"),
        "lastUpdatedAt": tab.get("lastSendTime"),
        "conversation": bubbles,
    }


def _prompts_only(database: sqlite3.Connection, reading: Reading) -> Iterator[Transcript]:
    """A workspace from before chats were stored, of which only the prompts are left."""
    session, folder = Builder(), reading.path.parent
    for prompt in mappings(reading.value(_cell(database, "ItemTable", "aiService.prompts"))):
        session.user(string(prompt.get("text")))
    if session.drafts:
        yield session.finish(_NAME, folder.name, project=_project_of(folder))


def _project_of(workspace: Path) -> str:
    described = first_record(workspace / "workspace.json")
    path = unquote(urlsplit(string(described.get("folder") or described.get("workspace"))).path)
    return path[1:] if re.match("/[A-Za-z]:", path) else path


def _value(database: sqlite3.Connection, table: str, key: str, reading: Reading) -> Json:
    return reading.record(_cell(database, table, key))


def _cell(database: sqlite3.Connection, table: str, key: str) -> object:
    if table not in table_names(database):
        return None
    row = database.execute(f"SELECT value FROM {table} WHERE key = ?", [key]).fetchone()
    return row and row[0]
