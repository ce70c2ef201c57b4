"""OpenAI Responses: a flat list, in which one reply takes several items. Codex stores these too."""

from collections.abc import Iterable, Sequence

from compaction.context.json_values import Json
from compaction.context.messages import Message, Role, assistant
from compaction.context.model import Reply
from compaction.context.usage import Usage
from compaction.formats.fields import (
    as_text,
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

ROLES = ("system", "developer", "user", "assistant")
PARTS = "content"

_EDITABLE = ("function_call", "custom_tool_call")
_ARGUMENT_KEYS = ("arguments", "action", "actions", "operation")
_SPEAKERS: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def recognises(item: Json) -> bool:
    if "role" not in item:
        return "type" in item
    kinds = block_types(item)
    if kinds & {"input_text", "output_text", "input_image", "input_file"}:
        return True
    # Anthropic's replies are of the type "message" too.
    return item.get("type") == "message" and kinds <= {"refusal"}


def read(item: Json) -> list[Message]:
    """Assistant messages from neighbouring items are pieces of one reply."""
    kind = string(item.get("type", "message" if "role" in item else ""))
    if kind == "message":
        role = _SPEAKERS.get(string(item.get("role")), "system")
        return [Message(role, content_text(item.get("content")))]
    if kind == "reasoning":
        return [Message("assistant", reasoning=content_text(item.get("summary")))]
    if kind.endswith("_call") and string(item.get("call_id")):
        given = (item[key] for key in _ARGUMENT_KEYS if item.get(key) is not None)
        arguments = next(given, {"input": item.get("input")})
        name = item.get("name") or kind.removesuffix("_call")
        return [assistant("", tool_call(item["call_id"], name, arguments))]
    if kind.endswith("_output"):
        output = item.get("output", item.get("tools"))
        text = content_text(output) or as_text(output or None)
        link = item.get("call_id") or (kind == "local_shell_call_output" and item.get("id"))
        return [Message("tool", text, tool_call_id=string(link))]
    return []


def read_response(response: Json) -> Reply | None:
    if "output" not in response:
        return None
    pieces = [message for item in mappings(response["output"]) for message in read(item)]
    calls = (call for piece in pieces for call in piece.tool_calls)
    used = mapping(response.get("usage"))
    usage = Usage(
        prompt=count(used.get("input_tokens")),
        cached=count(dig(used, "input_tokens_details", "cached_tokens")),
        output=count(used.get("output_tokens")),
    )
    message = assistant(paragraphs(*(piece.text for piece in pieces)), *calls)
    return Reply(message, usage, response.get("status") == "incomplete")


def write(messages: Iterable[Message]) -> list[Json]:
    """No item has an `id`: with one, OpenAI demands the reasoning item that came before it."""
    return [item for message in messages for item in _items(message)]


def split(item: Json) -> list[Json]:
    return [item]


def revise(items: Sequence[Json], message: Message) -> list[Json]:
    """Nothing for a built-in tool, whose items have a fixed shape. Reasoning goes with the ids."""
    linked = [item for item in items if item.get("call_id")]
    if not linked or not all(item["type"].startswith(_EDITABLE) for item in linked):
        return []
    if message.role == "tool":
        return [*items[:-1], items[-1] | {"call_id": message.tool_call_id, "output": message.text}]
    revised = _items(assistant(message.text))
    for item, call in zip(linked, message.tool_calls, strict=True):
        text = as_text(call.input.get("input", call.arguments))
        given = {"input": text} if "input" in item else {"arguments": call.arguments}
        kept = {key: value for key, value in item.items() if key != "id"}
        revised.append(kept | given | {"call_id": call.id})
    return revised


def _items(message: Message) -> list[Json]:
    if message.role == "tool":
        call_id = message.tool_call_id
        return [{"type": "function_call_output", "call_id": call_id, "output": message.text}]
    kind = "output_text" if message.role == "assistant" else "input_text"
    content = [{"type": kind, "text": message.text}]
    said = [{"type": "message", "role": message.role, "content": content}] if message.text else []
    return said + [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in message.tool_calls
    ]
