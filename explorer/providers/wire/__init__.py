"""The wire protocols, each in a module of its own."""

from explorer.providers.wire.anthropic import AnthropicWire
from explorer.providers.wire.base import Wire
from explorer.providers.wire.gemini import GeminiWire
from explorer.providers.wire.ollama import OllamaWire
from explorer.providers.wire.openai import OpenAIWire
from explorer.providers.wire.responses import ResponsesWire

WIRES: dict[str, Wire] = {
    "openai": OpenAIWire(),
    "responses": ResponsesWire(),
    "ollama": OllamaWire(),
    "anthropic": AnthropicWire(),
    "gemini": GeminiWire(),
}
