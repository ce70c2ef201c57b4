"""Where the vendors' requests keep their conversation and their system prompt."""

from compaction.context.json_values import Json
from compaction.formats.fields import content_text, dig

_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")


def items_key(body: Json) -> str | None:
    """The key of its list of items; `None` if this is no request or response."""
    is_item = "role" in body or "call_id" in body
    keys = ("messages",) if is_item else ("messages", "contents", "input", "output")
    return next((key for key in keys if isinstance(body.get(key), list)), None)


def system_prompt(body: Json) -> str:
    """The system prompt that a request holds beside its list. Chat keeps it in the list."""
    prompt = next((body[key] for key in _SYSTEM_KEYS if key in body), None)
    return content_text(dig(prompt, "parts") or prompt)
