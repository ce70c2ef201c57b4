"""Anthropic Messages: turns of typed blocks. Claude Code and umwelten store these too."""

from collections.abc import Iterable, Sequence

from compaction.context.json_values import Json, known
from compaction.context.messages import Message, ToolCall
from compaction.context.model import Reply
from compaction.context.usage import Usage
from compaction.formats.fields import (
    as_text,
    block_types,
    content_text,
    count,
    mapping,
    mappings,
    paragraphs,
    string,
    tool_call,
    total,
)
from compaction.formats.turns import split_turn, turns

ROLES = ("system", "user", "assistant")
PARTS = "content"

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "image", "document", "search_result")


def recognises(turn: Json) -> bool:
    return any(kind.endswith(_OWN_BLOCKS) for kind in block_types(turn))


def read(turn: Json) -> list[Message]:
    """A reply, or a user turn's tool results and then whatever else it says."""
    content = turn.get("content")
    if turn.get("role") == "assistant":
        return [read_reply(content)]
    results = read_results(content)
    said = Message("user" if turn.get("role") == "user" else "system", content_text(content))
    return results if results and not said.text else [*results, said]


def read_reply(content: object) -> Message:
    """Also reads the calls of pi and of our own format, which borrow the other blocks."""
    texts, thoughts, calls = [string(content)], [], []
    for block in mappings(content):
        match kind := string(block.get("type")):
            case "text" | "refusal":
                texts.append(string(block.get(kind)))
            case "compaction":
                texts.append(string(block.get("content")))
            case "thinking":
                thoughts.append(string(block.get("thinking")))
            case "tool_use" | "toolCall" | "tool-call":
                call_id = block.get("id", block.get("toolCallId"))
                name = block.get("name", block.get("toolName"))
                calls.append(tool_call(call_id, name, block.get("input", block.get("arguments"))))
            # The provider ran these within the reply, so no result will follow as a message.
            case "server_tool_use" | "mcp_tool_use":
                name, given = string(block.get("name")), as_text(block.get("input"))
                texts.append(f"[Called {name} with {given}]")
            case _ if kind.endswith("_tool_result"):
                name = kind.removesuffix("_tool_result")
                texts.append(f"[{name} returned]\n{_served(block.get('content'))}")
    return Message("assistant", paragraphs(*texts), tuple(calls), reasoning=paragraphs(*thoughts))


def read_results(content: object) -> list[Message]:
    return [
        Message(
            "tool",
            content_text(block.get("content")),
            tool_call_id=string(block.get("tool_use_id")),
            is_error=block.get("is_error") is True,
        )
        for block in mappings(content)
        if block.get("type") == "tool_result"
    ]


def read_response(response: Json) -> Reply | None:
    if "content" not in response:
        return None
    used = mapping(response.get("usage"))
    cached, written = "cache_read_input_tokens", "cache_creation_input_tokens"
    usage = Usage(
        prompt=total(used, "input_tokens", cached, written),
        cached=count(used.get(cached)),
        cache_write=count(used.get(written)),
        output=count(used.get("output_tokens")),
    )
    cut_off = response.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
    return Reply(read_reply(response["content"]), usage, cut_off)


def _served(content: object) -> str:
    """What can be read of a provider-run tool's result. Much of it is encrypted."""
    keys = ("text", "stdout", "stderr", "title", "url", "error_code")
    found = mappings(content if isinstance(content, list) else [content])
    said = [block.get(key) for block in found for key in keys]
    return content_text([*said, *(block.get("content") for block in found)] or content)


def write(messages: Iterable[Message]) -> list[Json]:
    """Without the system prompt, which a request carries beside its messages."""
    return turns(((message, blocks(message)) for message in messages), "assistant", "content")


def blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.tool_call_id}
        return [known(**result, content=message.text, is_error=message.is_error or None)]
    return [*text_blocks(message.text), *map(call_block, message.tool_calls)]


def text_blocks(text: str) -> list[Json]:
    """One text block, or none for blank text, which Anthropic refuses."""
    return [{"type": "text", "text": text}] if text.strip() else []


def call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}


def split(turn: Json) -> list[Json]:
    return split_turn(turn, PARTS, lambda block: block.get("type") == "tool_result")


def revise(items: Sequence[Json], message: Message) -> list[Json]:
    """Signed thinking stays for as long as the message has its reasoning."""
    [turn] = items
    old = mappings(turn[PARTS])
    if message.role == "tool":
        return [turn | {PARTS: [old[0] | blocks(message)[0]]}]
    thoughts = [b for b in old if message.reasoning and "thinking" in string(b.get("type"))]
    return [turn | {PARTS: thoughts + blocks(message)}]
