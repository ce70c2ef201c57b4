"""OpenAI's Chat Completions, as OpenAI and the many compatible servers speak it."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

from compaction.context.json_text import encode
from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.usage import Usage
from compaction.formats import openai_chat
from explorer.providers.catalog import Provider
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.transport import fetch
from explorer.providers.facts import Description
from explorer.providers.families import sampling, takes_breakpoints
from explorer.providers.wire.anthropic import MARKER
from explorer.providers.wire.base import (
    Call,
    Listed,
    PartialCall,
    Reader,
    StreamError,
    Wire,
    count,
    function_tools,
)

_THINKING_OFF: dict[str, Json] = {
    "template": {"chat_template_kwargs": {"enable_thinking": False}},
    "effort": {"reasoning_effort": "none"},
    "reasoning": {"reasoning": {"effort": "none"}},
}


def cache_marker(provider: Provider, name: str) -> Json:
    """The fields that mark a text part as the end of the cached prefix. Most models need none."""
    if provider.markers == "openrouter" and name.lstrip("~").startswith("anthropic/"):
        return MARKER
    if provider.markers == "openai" and takes_breakpoints(name):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return {}


class OpenAIReader(Reader):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._by_index: dict[int, PartialCall] = {}
        self._reasoning_field = ""
        self._details: list[Json] = []
        self._counted_last = False

    def read(self, value: Json) -> None:
        self._counted_last = bool(value.get("usage"))
        if value.get("usage") or "timings" in value:
            self._read_usage(value.get("usage") or {}, value.get("timings") or {})
        if value.get("error") or value.get("object") == "error":
            raise StreamError(value)
        for choice in value.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            self._read_delta(delta)
            if self._counted_last and any(delta[key] for key in delta.keys() - {"role"}):
                self._counted_last = False  # Some servers put a running count in every event.
            if finish := choice.get("finish_reason"):
                if finish == "error":
                    raise StreamError(choice)
                self.finish = str(finish)

    def close(self) -> None:
        """Some servers give no finish reason, and end a whole reply with its usage."""
        output, cap = self.usage.output, self.call.max_tokens
        if not self.finish and output is not None and (self._counted_last or self.ended):
            self.finish = "length" if cap and output >= cap else "stop"

    def replay(self) -> Json:
        signatures = [call.signature for call in self.calls]
        return known(
            reasoning_field=(self.calls and self._reasoning_field) or None,
            reasoning_details=self._details or None,
            extra_content=signatures if any(signatures) else None,
        )

    def _read_delta(self, delta: Json) -> None:
        for field in ("reasoning_content", "reasoning"):
            if thought := delta.get(field):
                self._reasoning_field = field
                self.think(thought)
                break
        if text := delta.get("content") or delta.get("refusal"):
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            self.say_or_think(text)
        for piece in delta.get("tool_calls") or ():
            self._read_call(piece)
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        if self.calls and delta.get("extra_content"):
            self.calls[0].signature = self.calls[0].signature or delta["extra_content"]

    def _read_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, id, name = piece.get("index"), piece.get("id") or "", function.get("name") or ""
        if index is not None:
            call = self._by_index.get(index)
        else:
            same_id = (call for call in self.calls if id and call.id == id)
            call = next(same_id, self.calls[-1] if self.calls else None)
        # Some servers number no call, and some number every call 0.
        if call is None or (
            name and call.name and (id != call.id if id else index is None)
        ):  # fmt: skip
            self.calls.append(call := PartialCall())
        if index is not None:
            self._by_index[index] = call
        arguments = function.get("arguments") or ""
        call.id, call.name = call.id or str(id), call.name or str(name)
        call.arguments += arguments if isinstance(arguments, str) else encode(arguments).decode()
        call.signature = piece.get("extra_content") or call.signature

    def _read_detail(self, detail: Json) -> None:
        """Joins the pieces of a signed block, which OpenRouter wants back whole."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        if field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            joined = (last.get(field) or "") + (detail.get(field) or "")
            last.update({key: value for key, value in detail.items() if value}, **{field: joined})
        else:
            self._details.append(dict(detail))

    def _read_usage(self, usage: Json, timings: Json) -> None:
        details = usage.get("prompt_tokens_details") or {}
        prompt, output = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        reasoning = count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
        total = count(usage.get("total_tokens"))
        if total and prompt and output is not None and total > prompt + output:
            # Gemini's compatible route counts thinking only in the total.
            reasoning, output = reasoning or total - prompt - output, total - prompt
        reused, fresh = count(timings.get("cache_n")), count(timings.get("prompt_n"))
        if prompt is None and reused is not None and fresh is not None:
            prompt, output = reused + fresh, count(timings.get("predicted_n"))
        cached = _first(details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"), reused)
        written = _first(details.get("cache_write_tokens"), details.get("created_cache_tokens"))
        reported: dict[str, Any] = known(
            prompt=prompt,
            cached=cached,
            cache_write=written,
            output=output,
            reasoning=reasoning,
            cost_usd=_cost(usage),
            prompt_ms=_amount(timings.get("prompt_ms")),
        )
        self.usage: Usage = replace(self.usage, **reported)


class OpenAIWire(Wire):
    reader: type[Reader] = OpenAIReader

    def path(self, name: str) -> str:
        return "/chat/completions"

    def body(self, call: Call) -> Json:
        provider = call.provider
        body: Json = {"model": call.name, "messages": _messages(call), "stream": True}
        if "stream-options" not in call.refused:
            body["stream_options"] = {"include_usage": True}
        if call.tools:
            body["tools"] = function_tools(call)
        if call.thinking == "off":
            body |= _THINKING_OFF[provider.thinking_switch]
        if call.tools and "thinking-with-tools" in call.refused:
            body |= _THINKING_OFF["effort"]
        if call.session_key and provider.session_field and "session" not in call.refused:
            body[provider.session_field] = call.session_key[:64]
        if provider.compresses:
            body["plugins"] = [{"id": "context-compression", "enabled": False}]
        body |= sampling(provider, call.name)
        if call.schema:
            schema = {"name": "reply", "schema": dict(call.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if call.max_tokens:
            renamed = "max-tokens" in call.refused
            body["max_completion_tokens" if renamed else provider.cap_field] = call.max_tokens
        return body

    async def models(self, endpoint: Endpoint, seconds: float) -> list[Listed]:
        return [Listed(str(entry["id"])) for entry in await _listing(endpoint, seconds)]

    async def describe(self, endpoint: Endpoint, name: str) -> Description:
        ask = {"props": _from_props, "lmstudio": _from_lmstudio, "models": _from_listing}
        return await ask[endpoint.provider.describes](endpoint, name)


def _messages(call: Call) -> list[Json]:
    history = call.history
    messages = [_message(call, message) for message in history.messages]
    if history.system:
        messages.insert(0, {"role": "system", "content": history.system})
    if marker := cache_marker(call.provider, call.name):
        # Every message takes the same form, so that requests differ only in the marker.
        for message in messages:
            if message["content"]:
                message["content"] = [{"type": "text", "text": message["content"]}]
        if history.marked is not None:
            shared = messages[: history.marked + 1 + bool(history.system)]
            if call.provider.markers == "openai":  # It ignores a marker on its own words.
                shared = [message for message in shared if message["role"] != "assistant"]
            for message in [m for m in shared if m["content"]][-1:]:
                message["content"][0] |= marker
    return messages


def _message(call: Call, message: Message) -> Json:
    [sent] = openai_chat.write([message])
    if not message.tool_calls:
        return sent
    replay = call.replay(message)
    for tool_call, extra in zip(sent["tool_calls"], replay.get("extra_content", ()), strict=False):
        tool_call |= known(extra_content=extra)
    if "reasoning_details" in replay:
        sent["reasoning_details"] = replay["reasoning_details"]
    elif "reasoning_field" in replay and message.reasoning:
        sent[replay["reasoning_field"]] = message.reasoning
    return sent


def _first(*values: Any) -> int | None:
    return next((value for value in values if count(value) is not None), None)


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e12 else None


def _cost(usage: Json) -> float | None:
    cost = _amount(usage.get("cost", usage.get("estimated_cost")))
    if cost is not None and usage.get("is_byok"):  # Then `cost` is only OpenRouter's fee.
        cost += _amount((usage.get("cost_details") or {}).get("upstream_inference_cost")) or 0
    return cost


async def _listing(endpoint: Endpoint, seconds: float = 5) -> list[Json]:
    listing = await fetch(endpoint, "/models", seconds=seconds)
    return list(listing if isinstance(listing, list) else listing["data"])


async def _from_listing(endpoint: Endpoint, name: str) -> Description:
    entry = {entry["id"]: entry for entry in await _listing(endpoint)}[name]
    window = _first(
        *map(entry.get, ("max_model_len", "context_length", "context_window")),
        (entry.get("limits") or {}).get("max_input_tokens"),
        (entry.get("metadata") or {}).get("context_length"),
    )
    return Description(window=window or None)


async def _from_props(endpoint: Endpoint, name: str) -> Description:
    props = await fetch(endpoint, f"../props?model={quote(name, safe='')}")
    return Description(
        window=count(props["default_generation_settings"].get("n_ctx")) or None,
        slots=count(props.get("total_slots")),
        takes_tools=(props.get("chat_template_caps") or {}).get("supports_tool_calls"),
    )


async def _from_lmstudio(endpoint: Endpoint, name: str) -> Description:
    for model in (await fetch(endpoint, "../api/v1/models"))["models"]:
        for instance in model.get("loaded_instances") or ():
            if name in (model.get("key"), instance.get("id")):
                return Description(window=count(instance["config"]["context_length"]))
    return Description()
