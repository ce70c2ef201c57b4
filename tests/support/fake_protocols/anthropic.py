"""Anthropic's Messages."""

import orjson

from tests.support.fake_protocols.replies import SIGNATURE, call_ids, in_halves, known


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
        message |= {"id": f"msg_{next(call_ids)}", "role": "assistant", "model": "scripted"}
        start = self.event({"type": "message_start", "message": message})
        return start + self.event({"type": "ping"})

    def reasoning(self, text):
        start = b"" if self._open == "thinking" else self._block(type="thinking", thinking="")
        return start + self._delta(type="thinking_delta", thinking=text)

    def text(self, text):
        start = b"" if self._open == "text" else self._block(type="text", text="")
        return start + self._delta(type="text_delta", text=text)

    def tool_call(self, number, name, arguments):
        start = self._block(type="tool_use", id=f"toolu_{next(call_ids)}", name=name, input={})
        pieces = (
            self._delta(type="input_json_delta", partial_json=p) for p in in_halves(arguments)
        )
        return start + b"".join(pieces)

    def end(self, counts, answer):
        reason = "max_tokens" if answer.cut_off else "tool_use" if answer.tool_calls else "end_turn"
        usage = self._usage(counts) if counts else {}
        delta = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        return self._close() + self.event(delta) + self.event({"type": "message_stop"})

    def _usage(self, counts):
        return known(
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
