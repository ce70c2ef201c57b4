"""A new Claude Code session: a chain of rows, each with a turn of Anthropic's format."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from compaction.context.json_values import Json, known
from compaction.context.messages import INJECTED, Message
from compaction.formats import anthropic
from explorer.transcripts.base.source import folder_from
from explorer.transcripts.base.store import NewSession, Store

_LONGEST_FOLDER_NAME = 200
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def home() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _folder(project: Path) -> Path:
    # JavaScript sees a path as 16-bit units, so an emoji becomes two dashes.
    path = unicodedata.normalize("NFC", str(project)).encode("utf-16-le", "replace")
    units = list(memoryview(path).cast("H"))
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) > _LONGEST_FOLDER_NAME:
        name = f"{name[:_LONGEST_FOLDER_NAME]}-{_hash(units)}"
    return home() / "projects" / name


def _hash(units: list[int]) -> str:
    """The size of the signed 32-bit hash with multiplier 31, in base 36."""
    value = 0
    for unit in units:
        value = (value * 31 + unit) % 2**32
    value, text = min(value, 2**32 - value), ""
    while value:
        value, digit = divmod(value, 36)
        text = _DIGITS[digit] + text
    return text or "0"


def _rows(session: NewSession) -> Iterator[Json]:
    parent = None
    for message in session.messages:
        uuid = str(uuid4())
        yield {
            "parentUuid": parent,
            "isSidechain": False,
            "type": "assistant" if message.role == "assistant" else "user",
            **known(isMeta=message.origin == INJECTED or None),
            "message": _turn(message, session.model),
            "uuid": uuid,
            "timestamp": session.timestamp,
            "cwd": str(session.project),
            "sessionId": session.id,
        }
        parent = uuid
    yield {"type": "custom-title", "customTitle": session.title, "sessionId": session.id}


def _turn(message: Message, model: str) -> Json:
    if message.role == "user":
        return {"role": "user", "content": message.text}
    if message.role == "tool":
        return {"role": "user", "content": anthropic.blocks(message)}
    # No usage: the old counts would make the session look full, and be added up twice.
    return known(
        id=f"msg_{uuid4().hex}",
        type="message",
        role="assistant",
        model=model or None,
        content=anthropic.blocks(message),
        stop_reason="tool_use" if message.tool_calls else "end_turn",
    )


STORE = Store(
    name="claude-code",
    label="Claude Code",
    resume_command=("claude", "--resume"),
    home=home,
    sessions_of=lambda project: _folder(project).glob("*-*-*-*-*.jsonl"),
    path_of=lambda session: _folder(session.project) / f"{session.id}.jsonl",
    rows_of=_rows,
    new_id=lambda: str(uuid4()),
)
