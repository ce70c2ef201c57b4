"""OpenAI Chat Completions: one item a message."""

from collections.abc import Iterable
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall
from compaction.formats.anthropic import read_reply
from compaction.formats.fields import content_text, mapping, mappings, string, tool_call


def read(item: Json) -> list[Message]:
    role, content = item.get("role"), item.get("content")
    if role == "assistant":
        reply = read_reply(content)  # Gateways pass Anthropic's blocks through.
        calls = map(_read_call, mappings(item.get("tool_calls")))
        return [replace(reply, tool_calls=(*reply.tool_calls, *calls))]
    text = content_text(content)
    if role == "tool":
        return [Message("tool", text, tool_call_id=string(item.get("tool_call_id")))]
    return [Message("user" if role == "user" else "system", text)]


def write(messages: Iterable[Message]) -> list[Json]:
    return [_item(message) for message in messages]


def _read_call(call: Json) -> ToolCall:
    function = mapping(call.get("function"))
    return tool_call(call.get("id"), function.get("name"), function.get("arguments"))


def _item(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.tool_calls
    ]
    return {
        "role": message.role,
        "content": message.text,
        **({"tool_calls": calls} if calls else {}),
    }
