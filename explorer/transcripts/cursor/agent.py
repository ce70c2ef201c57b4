"""Cursor's agent transcripts, which record no ids, times, results or usage."""

import re
from collections.abc import Iterator
from pathlib import Path

from compaction.formats import anthropic
from compaction.formats.fields import content_text, dig
from explorer.common.limits import TRANSCRIPT_LINE_CHARS
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import Reading, open_text
from explorer.transcripts.transcript import Transcript

_SPEAKER = re.compile(r"^(user|assistant):[ \t]*", re.MULTILINE)


def read(reading: Reading) -> Iterator[Transcript]:
    path, session = reading.path, Builder()
    parent = path.parent.parent.name if path.parent.name == "subagents" else ""
    for role, content in _plain_turns(path) if path.suffix == ".txt" else _json_turns(reading):
        if role == "user":
            session.user(_query(content_text(content)), "injected" if parent else "prompt")
        elif role == "assistant":
            reply = session.reply()
            session.extend(reply, anthropic.read_reply(content))
            reply.text = reply.text.replace("[REDACTED]", "").strip()
    yield session.finish("cursor", path.stem, parent_id=parent and f"cursor:{parent}")


def _json_turns(reading: Reading) -> Iterator[tuple[object, object]]:
    return ((line.get("role"), dig(line, "message", "content")) for line in reading.records())


def _plain_turns(path: Path) -> Iterator[tuple[object, object]]:
    with open_text(path, errors="replace") as file:
        _, *pieces = _SPEAKER.split(file.read(TRANSCRIPT_LINE_CHARS))
    return zip(pieces[::2], pieces[1::2], strict=True)


def _query(text: str) -> str:
    _, opened, rest = text.partition("<user_query>")
    return (rest.partition("</user_query>")[0] if opened else text).strip()
