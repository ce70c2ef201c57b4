"""A new pi session: a header of version 3, then a chain of entries."""

import re
from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.context.messages import INJECTED, Message
from compaction.formats.anthropic import text_blocks
from compaction.formats.fields import string
from explorer.transcripts.base.files import first_record
from explorer.transcripts.base.source import folder_from
from explorer.transcripts.base.store import NewSession, Store

_NOTHING = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}
_NO_USAGE = {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}}


def home() -> Path:
    return folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")


def _setting(name: str) -> str:
    return string(first_record(home() / "settings.json").get(name))


def _folder(project: Path) -> Path:
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", str(project)))
    usual = home() / "sessions" / f"--{name}--"
    chosen = _setting("sessionDir")
    return folder_from(
        "PI_CODING_AGENT_SESSION_DIR", project / Path(chosen).expanduser() if chosen else usual
    )


def _path(session: NewSession) -> Path:
    return _folder(session.project) / f"{re.sub('[:.]', '-', session.timestamp)}_{session.id}.jsonl"


def _sessions_of(project: Path) -> Iterator[Path]:
    found = _folder(project).glob("*.jsonl")
    return (path for path in found if first_record(path).get("cwd") == str(project))


def _rows(session: NewSession) -> Iterator[Json]:
    when = {"timestamp": session.timestamp}
    yield {"type": "session", "version": 3, "id": session.id, **when, "cwd": str(session.project)}
    # pi goes on with the model of the last reply, and we know no provider but the user's default.
    model = {"provider": _setting("defaultProvider"), "model": _setting("defaultModel")}
    common = {"timestamp": round(session.at.timestamp() * 1000)}
    entries = [_entry(message, common, model) for message in session.messages]
    parent = None
    for number, entry in enumerate([{"type": "session_info", "name": session.title}, *entries]):
        yield {**entry, "id": f"{number:08x}", "parentId": parent, **when}
        parent = f"{number:08x}"


def _entry(message: Message, common: Json, model: Json) -> Json:
    if message.role == "user" and message.origin == INJECTED:
        note = {"customType": "context-explorer", "content": message.text, "display": False}
        return {"type": "custom_message", **note}
    body: Json = {"role": message.role, "content": text_blocks(message.text), **common}
    if message.role == "tool":
        body |= {"role": "toolResult", "toolCallId": message.tool_call_id}
        body |= {"toolName": message.tool_name, "isError": message.is_error}
    elif message.role == "assistant":
        body["content"] += [
            {"type": "toolCall", "id": call.id, "name": call.name, "arguments": call.input}
            for call in message.tool_calls
        ]
        # With no `api`, pi takes the reply for another model's and fits its call ids to this one.
        body |= {"api": "", **model, "usage": _NO_USAGE}
        body["stopReason"] = "toolUse" if message.tool_calls else "stop"
    return {"type": "message", "message": body}


STORE = Store(
    name="pi",
    label="pi",
    resume_command=("pi", "--session"),
    home=home,
    sessions_of=_sessions_of,
    path_of=_path,
    rows_of=_rows,
)
