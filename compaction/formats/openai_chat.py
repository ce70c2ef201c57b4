"""OpenAI Chat Completions: one item a message."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall
from compaction.context.model import Reply
from compaction.context.usage import Usage
from compaction.formats import anthropic
from compaction.formats.fields import (
    block_types,
    content_text,
    count,
    dig,
    mapping,
    mappings,
    paragraphs,
    string,
    tool_call,
)

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
PARTS = "content"

_OWN_KEYS = {"tool_calls", "tool_call_id", "function_call", "refusal"}


def recognises(item: Json) -> bool:
    own_parts = block_types(item) & {"image_url", "input_audio", "file", "refusal"}
    return bool(own_parts or item.keys() & _OWN_KEYS or item.get("role") == "function")


def read(item: Json) -> list[Message]:
    """The legacy `function_call` and its result have no id."""
    role, content = item.get("role"), item.get("content")
    if role == "assistant":
        reply = anthropic.read_reply(content)  # Gateways pass Anthropic's blocks through.
        text = paragraphs(reply.text, string(item.get("refusal")))
        calls = (*reply.tool_calls, *map(_read_call, _calls_in(item)))
        return [replace(reply, text=text, tool_calls=calls)]
    if role in ("tool", "function"):
        call_id, name = string(item.get("tool_call_id")), string(item.get("name"))
        return [Message("tool", content_text(content), tool_call_id=call_id, tool_name=name)]
    return anthropic.read(item)


def read_response(response: Json) -> Reply | None:
    if not (choices := mappings(response.get("choices"))):
        return None
    used = mapping(response.get("usage"))
    usage = Usage(
        prompt=count(used.get("prompt_tokens")),
        cached=count(dig(used, "prompt_tokens_details", "cached_tokens")),
        output=count(used.get("completion_tokens")),
    )
    [message] = read(mapping(choices[0].get("message")) | {"role": "assistant"})
    return Reply(message, usage, choices[0].get("finish_reason") == "length")


def write(messages: Iterable[Message]) -> list[Json]:
    return [_item(message) for message in messages]


def split(item: Json) -> list[Json]:
    return anthropic.split(item) if item.get("role") == "user" else [item]


def revise(items: Sequence[Json], message: Message) -> list[Json]:
    [item], new = items, _item(message)
    if item["role"] == "function":
        return [item | {"content": message.text}]
    if item["role"] == "tool":
        return [item | new]
    if item.get("tool_calls"):
        calls = zip(item["tool_calls"], new["tool_calls"], strict=False)
        # A call may carry a signature, which has to stay.
        new["tool_calls"] = [old | call if "function" in old else call for old, call in calls]
    elif item.get("function_call"):
        new["function_call"] = new.pop("tool_calls")[0]["function"]
    else:
        return anthropic.revise(items, message)
    return [item | new]


def _calls_in(item: Json) -> list[Json]:
    legacy = [{"function": item["function_call"]}] if item.get("function_call") else []
    return mappings(item.get("tool_calls")) or legacy


def _read_call(call: Json) -> ToolCall:
    if custom := mapping(call.get("custom")):
        return tool_call(call.get("id"), custom.get("name"), {"input": custom.get("input")})
    function = mapping(call.get("function"))
    return tool_call(call.get("id"), function.get("name"), function.get("arguments"))


def _item(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.text}
    if not message.tool_calls:
        return {"role": message.role, "content": message.text}
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.tool_calls
    ]
    return {"role": message.role, "content": message.text, "tool_calls": calls}
