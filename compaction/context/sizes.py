"""Context sizes: a quick estimate for any script, corrected by what the backend counts."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

from compaction.context.messages import Message
from compaction.context.model import ToolSpec

MESSAGE_OVERHEAD = 4
"""The role and delimiter tokens of a typical chat template."""
IMAGE_TOKENS = 1500
"""About what a screenshot or a page takes."""


def estimate_text(text: str) -> int:
    return (len(text) + 3) // 4 if text.isascii() else ceil(unrounded_estimate(text))


def unrounded_estimate(text: str) -> float:
    """Four ASCII characters make a token; wider characters weigh more, a CJK one about a token."""
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(text) / 4 + extra_bytes * 3 / 8


def estimate_message(message: Message) -> int:
    size = MESSAGE_OVERHEAD + estimate_text(message.text)
    for call in message.tool_calls:
        size += MESSAGE_OVERHEAD + estimate_text(call.name) + estimate_text(call.arguments)
    if (source := message.source) and source.unseen_tokens:
        was = source.as_read  # An item that is written anew holds only its text and its calls.
        if (message.text, message.tool_calls) == (was.text, was.tool_calls):
            size += source.unseen_tokens
    return size


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The largest cap under which these sizes add up to no more than the room."""
    for position, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - position)):
            return share
        room -= size
    return max(sizes)


@dataclass(frozen=True, slots=True)
class Sizer:
    """Turns estimates into one backend's tokens."""

    scale: float = 1.0
    overhead: int = 0
    """What every request carries besides its messages: the tool definitions."""

    def total(self, messages: Iterable[Message]) -> int:
        return self.overhead + round(self.scale * sum(map(estimate_message, messages)))

    def calibrated(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], reported: int
    ) -> "Sizer":
        """The sizer that agrees with a backend which counted `reported` tokens for these."""
        estimate = sum(map(estimate_message, messages))
        if reported <= 0 or not estimate:
            return self
        # Some templates leave the tools out, so they get only what the messages cannot explain.
        unexplained = max(reported - round(estimate * self.scale), 0)
        definitions = json.dumps([[tool.name, tool.description, tool.parameters] for tool in tools])
        ceiling = 2 * estimate_text(definitions) if tools else 0
        settled = 0 < self.overhead <= min(ceiling, reported - estimate / 2)
        overhead = self.overhead if settled else min(unexplained, ceiling)
        return Sizer((reported - overhead) / estimate, overhead)
