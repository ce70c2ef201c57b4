"""OpenAI's Responses protocol, used without state: each call carries the whole conversation."""

from dataclasses import replace

from compaction.context.json_values import Json, known
from compaction.context.messages import Message, system
from compaction.context.usage import Usage
from compaction.formats import openai_responses
from explorer.providers.families import never_reasons
from explorer.providers.wire.base import Call, PartialCall, Reader, StreamError, count, declaration
from explorer.providers.wire.openai import OpenAIWire, cache_marker

_SMALLEST_CAP = 16
_EFFORTS = {"off": "none", "least": "low"}


class ResponsesReader(Reader):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._layout: list[Json] = []
        """The finished items: reasoning whole, and of the others what `Message` does not hold."""
        self._item_start: int | None = None
        """Where in the text the open message item began."""
        self._summary_part: tuple[object, object] | None = None

    def read(self, value: Json) -> None:
        if value.get("error") or value.get("type") == "error":
            raise StreamError(value)
        if value.get("object") == "response":  # A server that ignores `stream`.
            self._end(value)
            return
        match value["type"].removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._say(value["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                part = value.get("item_id"), value.get("summary_index")
                if self._summary_part not in (None, part):
                    self.think("\n\n")
                self._summary_part = part
                self.think(value["delta"])
            case "output_item.done":
                self._finish_item(value["item"])
            case "completed" | "incomplete" | "failed":
                self._end(value["response"])

    def replay(self) -> Json:
        needed = any(item["type"] == "reasoning" or "phase" in item for item in self._layout)
        return {"items": self._layout} if needed else {}

    def _say(self, text: str) -> None:
        if self._item_start is None:
            if text and self._text.length:
                self.say("\n\n")
            self._item_start = self._text.length
        self.say_or_think(text)

    def _finish_item(self, item: Json) -> None:
        entry = known(type=item["type"], id=item.get("id"))
        match item["type"]:
            case "message":
                if self._item_start is None:  # It came with no deltas.
                    parts = item.get("content") or ()
                    self._say("".join(p.get("text") or p.get("refusal") or "" for p in parts))
                span, self._item_start = [self._item_start, self._text.length], None
                self._layout.append(entry | known(phase=item.get("phase"), span=span))
            case "function_call":
                self.calls.append(PartialCall(item["call_id"], item["name"], item["arguments"]))
                self._layout.append(entry)
            case "reasoning" if item.get("encrypted_content"):
                kept = {"summary": item.get("summary") or []}
                self._layout.append(entry | kept | {"encrypted_content": item["encrypted_content"]})

    def _end(self, response: Json) -> None:
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        self.usage = Usage(
            prompt=count(usage.get("input_tokens")),
            cached=count(details.get("cached_tokens")),
            cache_write=count(details.get("cache_write_tokens")),
            output=count(usage.get("output_tokens")),
            reasoning=count((usage.get("output_tokens_details") or {}).get("reasoning_tokens")),
        )
        if response.get("error") or response.get("status") == "failed":
            raise StreamError(response)
        if not self._layout:
            for item in response.get("output") or ():
                self._finish_item(item)
        self.ended = True
        # llama-server calls a reply completed even when the cap ended it.
        capped = self.call.max_tokens and (self.usage.output or 0) >= _cap(self.call)
        if capped or response.get("status") == "incomplete":
            reason = (response.get("incomplete_details") or {}).get("reason")
            self.finish = "content_filter" if reason == "content_filter" else "length"
        else:
            self.finish = "stop"


class ResponsesWire(OpenAIWire):
    """Models are listed and described as for Chat Completions."""

    reader = ResponsesReader
    has_thinking_levels = True

    def path(self, name: str) -> str:
        return "/responses"

    def body(self, call: Call) -> Json:
        reasons = not never_reasons(call.name)
        encrypted = reasons and "encrypted-thoughts" not in call.refused
        # Left out, `strict` means true here, which makes every optional argument a required one.
        tools = [
            {"type": "function", **declaration(tool, "parameters"), "strict": False}
            for tool in call.tools
        ]
        schema = {"type": "json_schema", "name": "reply", "strict": False}
        return known(
            model=call.name,
            input=_input(call),
            stream=True,
            store=False,
            include=["reasoning.encrypted_content"] if encrypted else None,
            tools=tools or None,
            reasoning=(reasons and _reasoning(call)) or None,
            prompt_cache_key=None if "session" in call.refused else call.session_key[:64] or None,
            text={"format": schema | {"schema": dict(call.schema)}} if call.schema else None,
            max_output_tokens=_cap(call) if call.max_tokens else None,
        )


def _cap(call: Call) -> int:
    return max(call.max_tokens or 0, _SMALLEST_CAP)


def _reasoning(call: Call) -> Json:
    """Without a summary, nothing of the model's thinking is shown."""
    summarised = call.thinking == "usual" and "summaries" not in call.refused
    return known(effort=_EFFORTS.get(call.thinking), summary="auto" if summarised else None)


def _input(call: Call) -> list[Json]:
    history, marker = call.history, cache_marker(call.provider, call.name)
    # The system prompt is an item, not `instructions`, so that it can carry a breakpoint.
    groups = [openai_responses.write([system(history.system)])]
    groups += [_items(call, message) for message in history.messages]
    if marker:
        # Every tool result takes the same form, so that requests differ only in the marker.
        for item in (item for group in groups for item in group if "output" in item):
            item["output"] = [{"type": "input_text", "text": item["output"]}]
        shared = [] if history.marked is None else groups[: history.marked + 2]
        lists = (item.get("output") or item.get("content", ()) for g in shared for item in g)
        parts = [part for parts in lists for part in parts if part["type"] == "input_text"]
        if parts:
            parts[-1] |= marker
    return [item for group in groups for item in group]


def _items(call: Call, message: Message) -> list[Json]:
    """A reply goes back as the items that it came in, unless it was edited since."""
    layout = call.replay(message).get("items", [])
    length = max((entry["span"][1] for entry in layout if "span" in entry), default=0)
    slots = sum(entry["type"] == "function_call" for entry in layout)
    if not layout or (length, slots) != (len(message.text), len(message.tool_calls)):
        return openai_responses.write([message])
    if "encrypted-thoughts" in call.refused or all(e["type"] != "reasoning" for e in layout):
        # An id is refused without the reasoning that came before it.
        layout = [entry | {"id": None} for entry in layout if entry["type"] != "reasoning"]
    calls = iter(openai_responses.write([replace(message, text="")]))
    items: list[Json] = []
    for entry in layout:
        if entry["type"] == "message":
            part = {"type": "output_text", "text": message.text[slice(*entry["span"])]}
            said = {"role": "assistant", "content": [part | {"annotations": []}]}
            entry = entry | said | {"status": "completed", "span": None}
        elif entry["type"] == "function_call":
            entry = entry | next(calls)
        items.append(known(**entry))
    while items and items[-1]["type"] == "reasoning":  # Cut off, and refused with nothing after it.
        items.pop()
    return items
