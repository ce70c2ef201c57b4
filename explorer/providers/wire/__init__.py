"""One module a wire protocol."""

from explorer.providers.wire.anthropic import AnthropicWire
from explorer.providers.wire.base import Wire
from explorer.providers.wire.gemini import GeminiWire
from explorer.providers.wire.ollama import OllamaWire
from explorer.providers.wire.openai import OpenAIWire

WIRES: dict[str, Wire] = {
    "openai": OpenAIWire(),
    "ollama": OllamaWire(),
    "anthropic": AnthropicWire(),
    "gemini": GeminiWire(),
}
