"""Gemini's streamGenerateContent."""

import orjson

from tests.support.fake_protocols.replies import SIGNATURE, known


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
            ending["usageMetadata"] = known(
                promptTokenCount=counts.prompt,
                cachedContentTokenCount=counts.cached or None,
                candidatesTokenCount=counts.output - counts.reasoning,
                thoughtsTokenCount=counts.reasoning or None,
            )
        return self.event(ending)

    def _part(self, **part):
        return self.event({"candidates": [{"content": {"role": "model", "parts": [part]}}]})
