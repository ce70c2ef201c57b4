"""Placeholders: each says what it stands for, and carries the handle that recalls it."""

import json
from dataclasses import replace
from typing import Any

from compaction.context.messages import Message, ToolCall
from compaction.context.text import count, shorten
from compaction.handles import handle_of
from compaction.state.actions import PATCHED_FILE, REMOVED, Action, first_text
from compaction.state.shell import read_script
from compaction.state.tool_names import COMMAND_KEYS, PATH_KEYS, SUBJECT_KEYS

_BULKY = 120
_SUBJECT_CHARS = 80


def for_result(action: Action, result: Message) -> str:
    if action.script:
        subject = shorten(" ".join(action.script.text.split()), _SUBJECT_CHARS)
    else:
        subject = " ".join(
            (first_text(action.input, SUBJECT_KEYS) or " ".join(action.changes)).split()
        )
        subject = subject if len(subject) <= _SUBJECT_CHARS else f"…{subject[-_SUBJECT_CHARS:]}"
    status = [] if action.ending == "ok" else [str(action.ending)]
    if action.exit_code is not None:
        status.append(f"exit {action.exit_code}")
    what = f"{shorten(action.call.name, _SUBJECT_CHARS)} {subject}".strip()
    return _placeholder(f"{what}, {_size(result.text)}", *status, handle=handle_of(result))


def for_notice(message: Message) -> str:
    what = f"a notice from the coding tool, {_size(message.text)}"
    return _placeholder(what, handle=handle_of(message))


def without_bulk(call: ToolCall) -> ToolCall:
    """Its long strings replaced. Paths, a patch's list of files and a command's gist stay."""
    if len(call.arguments) <= _BULKY:
        return call
    handle = handle_of(call)

    def slim(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: slim(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [slim(item, key) for item in value]
        is_bulky = isinstance(value, str) and len(value) > _BULKY and REMOVED not in value
        if not is_bulky or key in PATH_KEYS:
            return value
        kept = [found[0] for found in PATCHED_FILE.finditer(value)]
        if key in COMMAND_KEYS:
            script = read_script(value)
            kept.insert(0, script.abridged([*script.effects]))
        return min(value, "\n".join([*kept, _placeholder(_size(value), handle=handle)]), key=len)

    given = call.input
    slimmed = slim(given, "")
    if slimmed == given:
        return call
    return replace(call, arguments=json.dumps(slimmed, ensure_ascii=False, separators=(",", ":")))


def _placeholder(*facts: str, handle: str) -> str:
    return f"{REMOVED}{'; '.join(facts)}; recall {handle}]"


def _size(text: str) -> str:
    return count(len(text), "character")
