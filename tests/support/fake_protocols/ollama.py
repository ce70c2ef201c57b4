"""Ollama's own chat route."""

import orjson

from tests.support.fake_protocols.replies import known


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
            ending |= known(
                prompt_eval_count=counts.prompt,
                prompt_eval_cached_count=counts.cached,
                eval_count=counts.output,
                prompt_eval_duration=2_000_000,
            )
        return self.event({"message": {"role": "assistant", "content": ""}, **ending})

    def _message(self, **fields):
        return self.event({"message": {"role": "assistant", "content": ""} | fields, "done": False})
