"""The server's side of the five wire protocols, written from their documented formats."""

import itertools
import json
from dataclasses import dataclass

import orjson

SIGNATURE = "c2lnbmF0dXJl"
ENCRYPTED = "ZW5jcnlwdGVk"
_call_ids = itertools.count(1)


@dataclass
class Counts:
    prompt: int
    cached: int | None
    output: int
    reasoning: int
    cache_write: int | None = None
    cost: float | None = None


def last_text(body):
    """The text of a request's last message, in any protocol."""
    return _text(_turns(body)[-1])


def prompt_text(body):
    """A request as a chat template would lay it out."""
    head = [body.get(key) for key in ("model", "tools", "chat_template_kwargs", "think")]
    system = _text(
        body.get("system") or body.get("systemInstruction") or body.get("instructions") or ""
    )
    turns = (f"<{_role(turn)}>{_text(turn)}" for turn in _turns(body))
    return json.dumps([part for part in head if part is not None]) + system + "".join(turns)


def _turns(body):
    turns = body.get("messages") or body.get("contents") or body["input"]
    if isinstance(turns, str):
        return [{"role": "user", "content": turns}]
    return [turn for turn in turns if turn.get("type") != "reasoning"]


def _role(turn):
    return (turn.get("role") or turn["type"]).replace("model", "assistant")


def _text(value):
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "".join(map(_text, value))
    calls = json.dumps(value["tool_calls"]) if "tool_calls" in value else ""
    for key in ("text", "content", "parts", "output"):
        if key in value:
            return _text(value[key] or "") + calls
    return json.dumps({key: part for key, part in value.items() if key != "cache_control"})


def _known(**values):
    return {key: value for key, value in values.items() if value is not None}


def _halves(arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


class OpenAI:
    route = "/chat/completions"
    content_type = "text/event-stream"

    @staticmethod
    def document(path, models, window):
        if path == "/v1/models":
            return {"data": [{"id": name, "max_model_len": window} for name in models]}
        return None

    def event(self, value):
        return b"data: %s\n\n" % orjson.dumps(value)

    def error(self, message, status):
        return {"error": {"message": message, "code": status}}

    def start(self, counts):
        return b": keep-alive\n\n" + self._delta(role="assistant", content="")

    def reasoning(self, text):
        return self._delta(reasoning_content=text)

    def text(self, text):
        return self._delta(content=text)

    def tool_call(self, number, name, arguments):
        head, tail = _halves(arguments)
        first = {"id": f"call_{next(_call_ids)}", "function": {"name": name, "arguments": head}}
        pieces = (first, {"function": {"arguments": tail}})
        return b"".join(self._delta(tool_calls=[{"index": number, **p}]) for p in pieces)

    def end(self, counts, answer):
        reason = "length" if answer.cut_off else "tool_calls" if answer.tool_calls else "stop"
        ending = self.event({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        if counts:
            details = _known(cached_tokens=counts.cached, cache_write_tokens=counts.cache_write)
            usage = _known(
                prompt_tokens=counts.prompt,
                completion_tokens=counts.output,
                prompt_tokens_details=details or None,
                completion_tokens_details={"reasoning_tokens": counts.reasoning},
                cost=counts.cost,
            )
            ending += self.event({"choices": [], "usage": usage})
        return ending + b"data: [DONE]\n\n"

    def _delta(self, **delta):
        return self.event({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})


class Responses:
    """Each output item is announced, streamed, repeated whole, and listed again at the end."""

    route = "/responses"
    content_type = "text/event-stream"
    document = OpenAI.document

    def __init__(self):
        self._id = f"resp_{next(_call_ids)}"
        self._sequence = itertools.count()
        self._items = []
        self._open, self._said = None, ""

    def event(self, value):
        value = {"type": "error", **value, "sequence_number": next(self._sequence)}
        return b"event: %s\ndata: %s\n\n" % (value["type"].encode(), orjson.dumps(value))

    def error(self, message, status):
        kind = "invalid_request_error" if 400 <= status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def start(self, counts):
        return self._response("created", "in_progress") + self._response("in_progress")

    def reasoning(self, text):
        start = b""
        if self._open != "reasoning":
            part = {"type": "summary_text", "text": ""}
            start = self._begin("rs", type="reasoning", summary=[])
            start += self._piece("reasoning_summary_part.added", summary_index=0, part=part)
        self._said += text
        return start + self._piece("reasoning_summary_text.delta", summary_index=0, delta=text)

    def text(self, text):
        start = b""
        if self._open != "message":
            message = {"type": "message", "role": "assistant", "status": "in_progress"}
            start = self._begin("msg", **message, content=[])
            start += self._piece("content_part.added", content_index=0, part=self._output_text())
        self._said += text
        return start + self._piece("output_text.delta", content_index=0, delta=text, logprobs=[])

    def tool_call(self, number, name, arguments):
        namespace, _, name = name.rpartition("/")  # Codex puts each MCP server in one.
        call = {"type": "function_call", "call_id": f"call_{next(_call_ids)}", "name": name}
        call |= _known(namespace=namespace or None)
        start = self._begin("fc", **call, arguments="", status="in_progress")
        halves = _halves(arguments)
        self._said = "".join(halves)
        deltas = (self._piece("function_call_arguments.delta", delta=half) for half in halves)
        return start + b"".join(deltas)

    def end(self, counts, answer):
        closing, usage = self._close(), None
        if counts:
            usage = _known(
                input_tokens=counts.prompt,
                input_tokens_details=_known(
                    cached_tokens=counts.cached, cache_write_tokens=counts.cache_write
                )
                or None,
                output_tokens=counts.output,
                output_tokens_details={"reasoning_tokens": counts.reasoning},
                total_tokens=counts.prompt + counts.output,
            )
        if answer.cut_off:
            why = {"reason": "max_output_tokens"}
            return closing + self._response("incomplete", usage=usage, incomplete_details=why)
        return closing + self._response("completed", usage=usage)

    def _response(self, event, status=None, **fields):
        response = {
            "id": self._id,
            "object": "response",
            "created_at": 1_700_000_000,
            "status": status or event,
            "model": "scripted",
            "output": self._items,
            "error": None,
            "incomplete_details": None,
            "usage": None,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
        }
        return self.event({"type": f"response.{event}", "response": response | fields})

    def _begin(self, id_prefix, **item):
        closing = self._close()
        self._items.append({"id": f"{id_prefix}_{next(_call_ids)}", **item})
        self._open, self._said = item["type"], ""
        return closing + self._item("added")

    def _close(self):
        kind, said, self._open = self._open, self._said, None
        if kind is None:
            return b""
        if kind == "reasoning":
            part = {"type": "summary_text", "text": said}
            events = self._piece("reasoning_summary_text.done", summary_index=0, text=said)
            events += self._piece("reasoning_summary_part.done", summary_index=0, part=part)
            self._items[-1] |= {"summary": [part], "encrypted_content": ENCRYPTED}
        elif kind == "message":
            part = self._output_text()
            events = self._piece("output_text.done", content_index=0, text=said, logprobs=[])
            events += self._piece("content_part.done", content_index=0, part=part)
            self._items[-1] |= {"content": [part], "status": "completed"}
        else:
            name = self._items[-1]["name"]
            events = self._piece("function_call_arguments.done", name=name, arguments=said)
            self._items[-1] |= {"arguments": said, "status": "completed"}
        return events + self._item("done")

    def _output_text(self):
        return {"type": "output_text", "text": self._said, "annotations": [], "logprobs": []}

    def _item(self, stage):
        place = {"output_index": len(self._items) - 1, "item": self._items[-1]}
        return self.event({"type": f"response.output_item.{stage}", **place})

    def _piece(self, kind, **fields):
        place = {"item_id": self._items[-1]["id"], "output_index": len(self._items) - 1}
        return self.event({"type": f"response.{kind}", **place, **fields})


class Ollama:
    route = "/api/chat"
    content_type = "application/x-ndjson"

    @staticmethod
    def document(path, models, window):
        info = {"general.architecture": "llama", "llama.context_length": window}
        return {
            "/api/tags": {"models": [{"name": name} for name in models]},
            "/api/show": {"model_info": info, "capabilities": ["completion", "tools"]},
        }.get(path)

    def event(self, value):
        return orjson.dumps(value) + b"\n"

    def error(self, message, status):
        return {"error": message}

    def start(self, counts):
        return b""

    def reasoning(self, text):
        return self._message(thinking=text)

    def text(self, text):
        return self._message(content=text)

    def tool_call(self, number, name, arguments):
        return self._message(tool_calls=[{"function": {"name": name, "arguments": arguments}}])

    def end(self, counts, answer):
        ending = {"done": True, "done_reason": "length" if answer.cut_off else "stop"}
        if counts:
            ending |= _known(
                prompt_eval_count=counts.prompt,
                prompt_eval_cached_count=counts.cached,
                eval_count=counts.output,
                prompt_eval_duration=2_000_000,
            )
        return self.event({"message": {"role": "assistant", "content": ""}, **ending})

    def _message(self, **fields):
        return self.event({"message": {"role": "assistant", "content": ""} | fields, "done": False})


class Anthropic:
    route = "/messages"
    content_type = "text/event-stream"
    _index, _open = -1, None

    @staticmethod
    def document(path, models, window):
        described = {"max_input_tokens": window, "max_tokens": 64000}
        return described if path.startswith("/v1/models/") else None

    def event(self, value):
        return b"event: %s\ndata: %s\n\n" % (value["type"].encode(), orjson.dumps(value))

    def error(self, message, status):
        return {"type": "error", "error": {"type": "api_error", "message": message}}

    def start(self, counts):
        message = {"usage": self._usage(counts) | {"output_tokens": 1}} if counts else {}
        message |= {"id": f"msg_{next(_call_ids)}", "role": "assistant", "model": "scripted"}
        start = self.event({"type": "message_start", "message": message})
        return start + self.event({"type": "ping"})

    def reasoning(self, text):
        start = b"" if self._open == "thinking" else self._block(type="thinking", thinking="")
        return start + self._delta(type="thinking_delta", thinking=text)

    def text(self, text):
        start = b"" if self._open == "text" else self._block(type="text", text="")
        return start + self._delta(type="text_delta", text=text)

    def tool_call(self, number, name, arguments):
        start = self._block(type="tool_use", id=f"toolu_{next(_call_ids)}", name=name, input={})
        pieces = (self._delta(type="input_json_delta", partial_json=p) for p in _halves(arguments))
        return start + b"".join(pieces)

    def end(self, counts, answer):
        reason = "max_tokens" if answer.cut_off else "tool_use" if answer.tool_calls else "end_turn"
        usage = self._usage(counts) if counts else {}
        delta = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        return self._close() + self.event(delta) + self.event({"type": "message_stop"})

    def _usage(self, counts):
        return _known(
            input_tokens=counts.prompt - (counts.cached or 0) - (counts.cache_write or 0),
            cache_read_input_tokens=counts.cached,
            cache_creation_input_tokens=counts.cache_write or 0,
            output_tokens=counts.output,
        )

    def _block(self, **block):
        closing = self._close()
        self._index, self._open = self._index + 1, block["type"]
        start = {"type": "content_block_start", "index": self._index, "content_block": block}
        return closing + self.event(start)

    def _delta(self, **delta):
        return self.event({"type": "content_block_delta", "index": self._index, "delta": delta})

    def _close(self):
        if self._open is None:
            return b""
        signed = self._open == "thinking"
        signature = self._delta(type="signature_delta", signature=SIGNATURE) if signed else b""
        return signature + self.event({"type": "content_block_stop", "index": self._index})


class Gemini:
    route = ":streamGenerateContent"
    content_type = "text/event-stream"

    @staticmethod
    def document(path, models, window):
        if path == "/v1beta/models":
            methods = {"supportedGenerationMethods": ["generateContent"]}
            return {"models": [{"name": f"models/{name}", **methods} for name in models]}
        described = {"inputTokenLimit": window, "outputTokenLimit": 65536}
        return described if path.startswith("/v1beta/models/") else None

    def event(self, value):
        return b"data: %s\r\n\r\n" % orjson.dumps(value)

    def error(self, message, status):
        return {"error": {"code": status, "message": message}}

    def start(self, counts):
        return b""

    def reasoning(self, text):
        return self._part(text=text, thought=True)

    def text(self, text):
        return self._part(text=text)

    def tool_call(self, number, name, arguments):
        signed = {} if number else {"thoughtSignature": SIGNATURE}
        return self._part(functionCall={"name": name, "args": arguments}, **signed)

    def end(self, counts, answer):
        ending = {"candidates": [{"finishReason": "MAX_TOKENS" if answer.cut_off else "STOP"}]}
        if counts:
            ending["usageMetadata"] = _known(
                promptTokenCount=counts.prompt,
                cachedContentTokenCount=counts.cached or None,
                candidatesTokenCount=counts.output - counts.reasoning,
                thoughtsTokenCount=counts.reasoning or None,
            )
        return self.event(ending)

    def _part(self, **part):
        return self.event({"candidates": [{"content": {"role": "model", "parts": [part]}}]})


PROTOCOLS = (OpenAI, Responses, Ollama, Anthropic, Gemini)
