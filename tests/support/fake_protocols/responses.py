"""OpenAI's Responses."""

import itertools

import orjson

from tests.support.fake_protocols.openai import OpenAI
from tests.support.fake_protocols.replies import ENCRYPTED, call_ids, in_halves, known


class Responses:
    """Each output item is announced, streamed, repeated whole, and listed again at the end."""

    route = "/responses"
    content_type = "text/event-stream"
    document = OpenAI.document

    def __init__(self):
        self._id = f"resp_{next(call_ids)}"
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
        call = {"type": "function_call", "call_id": f"call_{next(call_ids)}", "name": name}
        call |= known(namespace=namespace or None)
        start = self._begin("fc", **call, arguments="", status="in_progress")
        halves = in_halves(arguments)
        self._said = "".join(halves)
        deltas = (self._piece("function_call_arguments.delta", delta=half) for half in halves)
        return start + b"".join(deltas)

    def end(self, counts, answer):
        closing, usage = self._close(), None
        if counts:
            usage = known(
                input_tokens=counts.prompt,
                input_tokens_details=known(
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
        self._items.append({"id": f"{id_prefix}_{next(call_ids)}", **item})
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
