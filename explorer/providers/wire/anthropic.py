"""Anthropic's Messages protocol."""

from urllib.parse import quote

from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.usage import Usage
from compaction.formats import anthropic
from compaction.formats.turns import turns
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.transport import fetch
from explorer.providers.facts import Description
from explorer.providers.wire.base import (
    Call,
    Listed,
    PartialCall,
    Reader,
    StreamError,
    Wire,
    count,
    declaration,
)
from explorer.providers.wire.schemas import strict_schema

MARKER = {"cache_control": {"type": "ephemeral"}}

_LONGEST_ANSWER = 32000
_SAFE_ANSWER = 8192
"""The protocol demands a cap. This one serves when the model's own limit is unknown."""


class AnthropicReader(Reader):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._counts: Json = {}
        self._blocks: dict[int, Json] = {}
        """Thinking blocks in full, and the type and length of the others, to replay their order."""
        self._calls: dict[int, PartialCall] = {}

    def read(self, value: Json) -> None:
        match value.get("type"):
            case "content_block_delta":
                self._read_delta(value["index"], value["delta"])
            case "content_block_start":
                self._open_block(value["index"], value["content_block"])
            case "message_start":
                # Its output count is a placeholder, and would understate a broken answer's cost.
                self._read_usage((value["message"].get("usage") or {}) | {"output_tokens": None})
            case "message_delta":
                self._read_usage(value.get("usage") or {})
                self.finish = str(value["delta"].get("stop_reason") or "")
            case "message_stop":
                self.ended = True
            case "error":
                raise StreamError(value)

    def replay(self) -> Json:
        blocks = list(self._blocks.values())
        signed = any(block.get("signature") or block.get("data") for block in blocks)
        return {"blocks": blocks} if signed else {}

    def _open_block(self, index: int, block: Json) -> None:
        match block["type"]:
            case "text":
                self._blocks[index] = {"type": "text", "length": 0}
                self._read_delta(index, {"type": "text_delta", "text": block.get("text", "")})
            case "tool_use":
                self._blocks[index] = {"type": "tool_use"}
                self._calls[index] = PartialCall(block["id"], block["name"])
                self.calls.append(self._calls[index])
            case "thinking":
                self._blocks[index] = {"thinking": "", "signature": "", **block}
                self.think(block.get("thinking", ""))
            case "redacted_thinking":
                self._blocks[index] = block

    def _read_delta(self, index: int, delta: Json) -> None:
        match delta["type"]:
            case "text_delta":
                block = self._blocks.setdefault(index, {"type": "text", "length": 0})
                block["length"] += self.say(delta["text"])
            case "thinking_delta":
                self.think(delta["thinking"])
                self._blocks[index]["thinking"] += delta["thinking"]
            case "signature_delta":
                self._blocks[index]["signature"] += delta["signature"]
            case "input_json_delta" if index in self._calls:
                self._calls[index].arguments += delta["partial_json"]

    def _read_usage(self, usage: Json) -> None:
        """Counts are cumulative: a later one replaces an earlier one."""
        counts = self._counts = self._counts | known(**usage)
        fresh = count(counts.get("input_tokens"))
        cached = count(counts.get("cache_read_input_tokens"))
        written = count(counts.get("cache_creation_input_tokens"))
        self.usage = Usage(
            prompt=None if fresh is None else fresh + (cached or 0) + (written or 0),
            cached=cached,
            cache_write=written,
            output=count(counts.get("output_tokens")),
            reasoning=count(counts.get("output_tokens_details", {}).get("thinking_tokens")),
        )


class AnthropicWire(Wire):
    reader = AnthropicReader

    def path(self, name: str) -> str:
        return "/messages"

    def body(self, call: Call) -> Json:
        history, limit = call.history, call.description.max_output
        marker = {} if history.marked is None else MARKER
        schema = call.schema and strict_schema(call.schema)
        return known(
            model=call.name,
            # Its own marker keeps the tools and the system prompt warm across a compaction.
            system=[{"type": "text", "text": history.system, **marker}] if history.system else None,
            messages=_messages(call),
            stream=True,
            tools=[declaration(tool, "input_schema") for tool in call.tools] or None,
            thinking={"type": call.description.thinking_off} if call.thinking == "off" else None,
            output_config={"format": {"type": "json_schema", "schema": schema}} if schema else None,
            max_tokens=min(call.max_tokens or _LONGEST_ANSWER, limit)
            if limit
            else call.max_tokens or _SAFE_ANSWER,
        )

    async def models(self, endpoint: Endpoint, seconds: float) -> list[Listed]:
        listing = await fetch(endpoint, "/models?limit=1000", seconds=seconds)
        return [Listed(str(model["id"])) for model in listing["data"]]

    async def describe(self, endpoint: Endpoint, name: str) -> Description:
        model = await fetch(endpoint, f"/models/{quote(name, safe='')}", name=name)
        types = ((model.get("capabilities") or {}).get("thinking") or {}).get("types") or {}
        # From Sonnet 5.5, `disabled` is refused and `between_tools` takes its place.
        taken = (t for t in ("disabled", "between_tools") if types.get(t, {}).get("supported"))
        return Description(
            window=count(model.get("max_input_tokens")),
            max_output=count(model.get("max_tokens")),
            thinking_off=next(taken, "disabled"),
        )


def _messages(call: Call) -> list[Json]:
    history = call.history
    # A thinking block can be bound to the context that it was written in, which compaction changes.
    questions = (i for i, message in enumerate(history.messages) if message.role == "user")
    thoughts_from = max(questions, default=0) if "old-thoughts" in call.refused else 0
    said = []
    for index, message in enumerate(history.messages):
        layout = call.replay(message).get("blocks", []) if index >= thoughts_from else []
        blocks = _blocks(message, layout)
        if index == history.marked:
            next(b for b in reversed(blocks) if "thinking" not in b["type"]).update(MARKER)
        said.append((message, blocks))
    return turns(said, "assistant", "content")


def _blocks(message: Message, layout: list[Json]) -> list[Json]:
    """A reply's blocks in the order that its stream had them, signed thinking included."""
    length = sum(entry.get("length", 0) for entry in layout)
    slots = sum(entry["type"] == "tool_use" for entry in layout)
    if not layout or (length, slots) != (len(message.text), len(message.tool_calls)):  # Edited.
        return anthropic.blocks(message)
    blocks: list[Json] = []
    text, calls = message.text, iter(message.tool_calls)
    for entry in layout:
        if entry["type"] == "text":
            blocks += anthropic.text_blocks(text[: entry["length"]])
            text = text[entry["length"] :]
        else:
            blocks.append(
                anthropic.call_block(next(calls)) if entry["type"] == "tool_use" else entry
            )
    return blocks
