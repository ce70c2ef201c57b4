"""Handles: short names for what a compaction took out, by which the original can be found again.

A handle depends on content alone, so it still holds after a context is written to another file.
"""

import json
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

from compaction.context.messages import Message, ToolCall

HANDLE = re.compile(r"\br-[0-9a-f]{8}\b")


def handle_of(original: Message | ToolCall) -> str:
    """A hash of a message's text, or of a call's arguments however their JSON is spelled."""
    if isinstance(original, ToolCall):
        content = json.dumps(original.input, sort_keys=True)
    else:
        content = original.text.strip()
    return f"r-{sha256(content.encode(errors='replace')).hexdigest()[:8]}"


def originals(messages: Iterable[Message]) -> Iterator[tuple[str, Message | ToolCall]]:
    """Each message and tool call that can be recalled, paired with its handle."""
    for message in messages:
        if message.text:
            yield handle_of(message), message
        for call in message.tool_calls:
            yield handle_of(call), call
