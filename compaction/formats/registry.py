"""The vendors' formats by name, and which of them an item is in."""

from types import ModuleType
from typing import Literal

from compaction.context.json_values import Json
from compaction.formats import anthropic, gemini, openai_chat, openai_responses

Format = Literal["openai-chat", "openai-responses", "anthropic", "gemini"]

FORMATS: dict[Format, ModuleType] = {
    # Tried in this order: gateways put Anthropic's blocks into Chat messages.
    "gemini": gemini,
    "openai-responses": openai_responses,
    "openai-chat": openai_chat,
    "anthropic": anthropic,
}
OF_TURNS = ("anthropic", "gemini")
"""These put tool results together in a user turn, and the system prompt beside the list."""


def format_of(item: Json) -> Format | None:
    """`None` for a plain role and text, which several formats share."""
    return next((name for name, module in FORMATS.items() if module.recognises(item)), None)


def module_of(name: Format) -> ModuleType:
    if name not in FORMATS:
        raise ValueError(f"Unknown format {name!r}. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name]
