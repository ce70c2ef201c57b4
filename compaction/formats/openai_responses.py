"""OpenAI Responses: a flat list, in which one reply takes several items. Codex stores these too."""

from collections.abc import Iterable

from compaction.context.json_values import Json
from compaction.context.messages import Message, Role, assistant
from compaction.formats.fields import as_text, block_types, content_text, string, tool_call

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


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
        role = _ROLES.get(string(item.get("role")), "system")
        return [Message(role, content_text(item.get("content")))]
    if kind == "reasoning":
        return [Message("assistant", reasoning=content_text(item.get("summary")))]
    if kind.endswith("_call") and string(item.get("call_id")):
        arguments = item.get("arguments", item.get("action"))
        if arguments is None:
            arguments = {"input": item.get("input")}
        name = item.get("name") or kind.removesuffix("_call")
        return [assistant("", tool_call(item["call_id"], name, arguments))]
    if kind.endswith("_output"):
        output = item.get("output", item.get("tools"))
        text = content_text(output) or as_text(output or None)
        return [Message("tool", text, tool_call_id=string(item.get("call_id")))]
    return []


def write(messages: Iterable[Message]) -> list[Json]:
    """No item has an `id`: with one, OpenAI demands the reasoning item that came before it."""
    return [item for message in messages for item in _items(message)]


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
