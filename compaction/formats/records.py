"""Messages as JSON: the `{role, content}` shape of the HTTP API, and a lossless one for storage."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall
from compaction.formats.fields import block_types
from compaction.formats.registry import FORMATS, format_of

_FIELDS = tuple(field.name for field in fields(Message) if field.name != "source")


def to_record(message: Message) -> Json:
    record = {name: value for name in _FIELDS if (value := getattr(message, name))}
    if message.tool_calls:
        record["tool_calls"] = [[call.id, call.name, call.arguments] for call in message.tool_calls]
    return record


def from_record(record: Mapping[str, Any]) -> Message:
    calls = tuple(ToolCall(*call) for call in record.get("tool_calls", ()))
    return Message(**{**record, "tool_calls": calls}, source=None)


def to_json(message: Message) -> Json:
    content: str | list[Json] = message.text
    if message.role == "tool":
        output = {"type": "error-text" if message.is_error else "text", "value": message.text}
        content = [
            _tool_part("tool-result", message.tool_call_id, message.tool_name, output=output)
        ]
    elif message.tool_calls:
        content = [{"type": "text", "text": message.text}] if message.text else []
        content += [
            _tool_part("tool-call", c.id, c.name, input=c.input) for c in message.tool_calls
        ]
    return {"role": message.role, "content": content}


def is_own(data: Mapping[str, Any]) -> bool:
    """Whether it has tool traffic in our API's shape. Plain text looks the same in any."""
    return bool(block_types(dict(data)) & {"tool-call", "tool-result"})


def from_json(data: Mapping[str, Any]) -> list[Message]:
    """A list, because one message may carry several results. Vendors' shapes are read too."""
    if not is_own(data) and (vendor := format_of(dict(data))):
        return list(FORMATS[vendor].read(dict(data)))
    role, content = data["role"], data["content"]
    if role not in ("system", "user", "assistant", "tool"):
        raise ValueError(f"Unknown role {role!r}: use system, user, assistant or tool.")
    if isinstance(content, str):
        return [Message(role, content)]
    if role == "tool":
        return [_result(part) for part in content]
    text = "".join(part["text"] for part in content if part["type"] == "text")
    calls = tuple(
        ToolCall(part["toolCallId"], part["toolName"], _dump(part.get("input", {})))
        for part in content
        if part["type"] == "tool-call"
    )
    return [Message(role, text, calls)]


def _tool_part(kind: str, call_id: str, name: str, **body: Any) -> Json:
    return {"type": kind, "toolCallId": call_id, "toolName": name, **body}


def _result(part: Mapping[str, Any]) -> Message:
    value = part["output"]["value"]
    return Message(
        "tool",
        value if isinstance(value, str) else _dump(value),
        tool_call_id=part["toolCallId"],
        tool_name=part["toolName"],
        is_error=part["output"]["type"].startswith("error"),
    )


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
