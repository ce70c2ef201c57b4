"""Gemini's native protocol."""

from urllib.parse import quote

from compaction.context.json_text import encode
from compaction.context.json_values import Json, known
from compaction.context.usage import Usage
from compaction.formats import gemini
from compaction.formats.turns import turns
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.transport import fetch
from explorer.providers.facts import Description
from explorer.providers.families import takes_thinking_level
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

_SMALLEST_BUDGET = 128


class GeminiReader(Reader):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._text_signature: str | None = None

    def read(self, value: Json) -> None:
        if value.get("error"):
            raise StreamError(value)
        for candidate in value.get("candidates") or ():
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._read_part(part)
            self.finish = str(candidate.get("finishReason") or self.finish)
        if blocked := (value.get("promptFeedback") or {}).get("blockReason"):
            self.finish = f"blocked: {blocked}"
        usage = value.get("usageMetadata") or {}
        if prompt := count(usage.get("promptTokenCount")):
            # This API leaves out every field that is zero, so here absence is a measured miss.
            thoughts = count(usage.get("thoughtsTokenCount")) or 0
            self.usage = Usage(
                prompt=prompt,
                cached=count(usage.get("cachedContentTokenCount")) or 0,
                output=(count(usage.get("candidatesTokenCount")) or 0) + thoughts,
                reasoning=thoughts,
            )

    def replay(self) -> Json:
        signatures = [call.signature for call in self.calls]
        return known(text=self._text_signature, calls=signatures if any(signatures) else None)

    def _read_part(self, part: Json) -> None:
        signature = part.get("thoughtSignature")
        if call := part.get("functionCall"):
            arguments = encode(call.get("args") or {}).decode()
            self.calls.append(PartialCall(call.get("id", ""), call["name"], arguments, signature))
        else:
            (self.think if part.get("thought") else self.say)(part.get("text", ""))
            self._text_signature = signature or self._text_signature


class GeminiWire(Wire):
    reader = GeminiReader
    has_thinking_levels = True

    def path(self, name: str) -> str:
        return f"{_model_path(name)}:streamGenerateContent?alt=sse"

    def body(self, call: Call) -> Json:
        system = call.history.system
        said = ((m, gemini.parts(m, call.replay(m))) for m in call.history.messages)
        functions = [declaration(tool, "parametersJsonSchema") for tool in call.tools]
        return known(
            systemInstruction={"parts": [{"text": system}]} if system else None,
            contents=turns(said, "model", "parts"),
            tools=[{"functionDeclarations": functions}] if functions else None,
            generationConfig=known(
                thinkingConfig=_thinking(call),
                responseMimeType="application/json" if call.schema else None,
                responseJsonSchema=dict(call.schema) if call.schema else None,
                maxOutputTokens=call.max_tokens,
            ),
        )

    async def models(self, endpoint: Endpoint, seconds: float) -> list[Listed]:
        listing = await fetch(endpoint, "/models?pageSize=1000", seconds=seconds)
        return [
            Listed(model["name"].removeprefix("models/"))
            for model in listing["models"]
            if "generateContent" in model.get("supportedGenerationMethods", ())
        ]

    async def describe(self, endpoint: Endpoint, name: str) -> Description:
        model = await fetch(endpoint, _model_path(name), name=name)
        return Description(
            window=count(model.get("inputTokenLimit")),
            max_output=count(model.get("outputTokenLimit")),
            thinks=bool(model.get("thinking")),
        )


def _model_path(name: str) -> str:
    return f"/models/{quote(name.removeprefix('models/'), safe='')}"


def _thinking(call: Call) -> Json | None:
    if call.thinking == "usual":
        return {"includeThoughts": True} if call.description.thinks else None
    if call.description.thinks is False:
        return None
    if takes_thinking_level(call.name):
        return {"thinkingLevel": "MINIMAL" if call.thinking == "off" else "LOW"}
    return {"thinkingBudget": 0 if call.thinking == "off" else _SMALLEST_BUDGET}
