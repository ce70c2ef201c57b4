"""OpenAI's Chat Completions."""

import orjson

from tests.support.fake_protocols.replies import call_ids, in_halves, known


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
        head, tail = in_halves(arguments)
        first = {"id": f"call_{next(call_ids)}", "function": {"name": name, "arguments": head}}
        pieces = (first, {"function": {"arguments": tail}})
        return b"".join(self._delta(tool_calls=[{"index": number, **p}]) for p in pieces)

    def end(self, counts, answer):
        reason = "length" if answer.cut_off else "tool_calls" if answer.tool_calls else "stop"
        ending = self.event({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        if counts:
            details = known(cached_tokens=counts.cached, cache_write_tokens=counts.cache_write)
            usage = known(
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
