"""Ollama's native protocol. Its OpenAI routes cannot set the window or stop truncation."""

from compaction.context.json_text import encode
from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.usage import Usage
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
    function_tools,
)


class OllamaReader(Reader):
    def read(self, value: Json) -> None:
        if value.get("error"):
            raise StreamError(value)
        message = value.get("message") or {}
        self.think(message.get("thinking", ""))
        self.say_or_think(message.get("content") or "")
        for call in message.get("tool_calls") or ():
            function = call["function"]
            arguments = encode(function.get("arguments") or {}).decode()
            self.calls.append(PartialCall(call.get("id", ""), function["name"], arguments))
        if value.get("done"):
            self.finish, self.ended = str(value.get("done_reason") or "stop"), True
            nanoseconds = count(value.get("prompt_eval_duration"))
            self.usage = Usage(
                prompt=count(value.get("prompt_eval_count")),
                cached=count(value.get("prompt_eval_cached_count")),
                output=count(value.get("eval_count")),
                prompt_ms=None if nanoseconds is None else nanoseconds / 1e6,
            )


class OllamaWire(Wire):
    reader = OllamaReader

    def path(self, name: str) -> str:
        return "/api/chat"

    def body(self, call: Call) -> Json:
        system = [{"role": "system", "content": call.history.system}] if call.history.system else []
        return known(
            model=call.name,
            messages=[*system, *map(_message, call.history.messages)],
            stream=True,
            tools=function_tools(call) or None,
            think=False if call.thinking == "off" else None,
            format=dict(call.schema) if call.schema else None,
            # Left on, these drop the oldest messages of a long context without a word.
            truncate=False,
            shift=False,
            options=known(num_ctx=call.window, num_predict=call.max_tokens),
        )

    async def models(self, endpoint: Endpoint, seconds: float) -> list[Listed]:
        listing = await fetch(endpoint, "/api/tags", seconds=seconds)
        return [
            Listed(str(model["name"]), relayed=bool(model.get("remote_host")))
            for model in listing["models"] or ()
            if "bert" not in (model.get("details") or {}).get("family", "")
        ]

    async def describe(self, endpoint: Endpoint, name: str) -> Description:
        shown = await fetch(endpoint, "/api/show", {"model": name}, name=name)
        info, abilities = shown.get("model_info") or {}, shown.get("capabilities")
        return Description(
            window=count(info.get(f"{info.get('general.architecture')}.context_length")),
            takes_tools="tools" in abilities if abilities else None,
            thinks="thinking" in abilities if abilities else None,
            relayed=bool(shown.get("remote_host")),
        )


def _message(message: Message) -> Json:
    sent: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent |= {"tool_name": message.tool_name, "tool_call_id": message.tool_call_id}
    elif message.tool_calls:
        sent["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.input}}
            for call in message.tool_calls
        ]
        if message.reasoning:
            sent["thinking"] = message.reasoning
    return sent
