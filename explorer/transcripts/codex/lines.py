"""Codex: where its rollouts are, and the wrapping of their lines."""

from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats.fields import string

WRAPPERS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
FOLDERS = ("sessions", "archived_sessions")


def unwrapped(line: Json) -> tuple[str, Json | None]:
    kind, payload = string(line.get("type")), line.get("payload")
    if kind in WRAPPERS or "payload" in line:
        return kind, payload if isinstance(payload, dict) else None
    # The oldest rollouts have a bare header and bare items.
    return ("session_meta" if is_bare_header(line) else "response_item"), line


def is_bare_header(line: Json) -> bool:
    return "type" not in line and {"id", "timestamp", "instructions"} <= line.keys()


def turn_started(kind: str, payload: Json) -> str:
    starts = kind == "turn_context" or payload.get("type") == "task_started"
    return string(payload.get("turn_id")) if starts else ""


def home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents if folder.name in FOLDERS), None)
