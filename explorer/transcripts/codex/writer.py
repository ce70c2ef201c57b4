"""A new Codex rollout: items of the Responses format, and the events that display them."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from compaction.context.json_values import Json
from compaction.context.messages import INJECTED, ToolCall
from compaction.formats import openai_responses
from compaction.formats.fields import dig, string
from explorer.transcripts.base.files import first_record
from explorer.transcripts.base.source import files_under, folder_from
from explorer.transcripts.base.store import NewSession, Store


def home() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def _path(session: NewSession) -> Path:
    at = session.at.astimezone()
    name = f"rollout-{at:%Y-%m-%dT%H-%M-%S}-{session.id}.jsonl"
    return home() / "sessions" / f"{at:%Y/%m/%d}" / name


def _sessions_of(project: Path) -> Iterator[Path]:
    found = files_under(home() / "sessions", ".jsonl", ".jsonl.zst")
    return (path for path in found if _project_of(path) == str(project))


@cache
def _project_of(path: Path) -> str:
    """Codex files its sessions by day, so each one must be opened to learn this."""
    return string(dig(first_record(path), "payload", "cwd"))


def _rows(session: NewSession) -> Iterator[Json]:
    for kind, payload in _payloads(session):
        yield {"timestamp": session.timestamp, "type": kind, "payload": payload}


def _payloads(session: NewSession) -> Iterator[tuple[str, Json]]:
    meta = {
        "id": session.id,
        "timestamp": session.timestamp,
        "cwd": str(session.project),
        "originator": "context-explorer",
        "cli_version": "",
        "source": "cli",
        "model_provider": _provider(),
    }
    yield "session_meta", meta
    # The picker shows the first such event, which the model is never sent.
    yield "event_msg", {"type": "user_message", "message": session.title, "is_title": True}
    calls = (call for message in session.messages for call in message.tool_calls)
    freeform = {call.id: call.input["input"] for call in calls if _is_freeform(call)}
    for message in session.messages:
        for item in openai_responses.write([message]):
            is_freeform = item.get("call_id") in freeform
            yield "response_item", _custom(item, freeform[item["call_id"]]) if is_freeform else item
        if message.role == "assistant" and message.text:
            yield "event_msg", {"type": "agent_message", "message": message.text}
        elif message.role == "user" and message.origin != INJECTED:
            yield "event_msg", {"type": "user_message", "message": message.text}


def _is_freeform(call: ToolCall) -> bool:
    """Such as `apply_patch`, which takes text and not JSON."""
    return list(call.input) == ["input"] and isinstance(call.input["input"], str)


def _custom(item: Json, text: str) -> Json:
    if item["type"] == "function_call_output":
        return {**item, "type": "custom_tool_call_output"}
    return {
        "type": "custom_tool_call",
        "call_id": item["call_id"],
        "name": item["name"],
        "input": text,
    }


def _provider() -> str:
    """The picker lists only the sessions of the provider in use."""
    try:
        config = tomllib.loads((home() / "config.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        config = {}
    return string(config.get("model_provider")) or "openai"


STORE = Store(
    name="codex",
    label="Codex",
    resume_command=("codex", "resume"),
    home=home,
    sessions_of=_sessions_of,
    path_of=_path,
    rows_of=_rows,
)
