"""Recognising the message that a compaction wrote in place of others."""

from compaction.context.messages import INJECTED, Message
from compaction.context.validity import REPAIR

OPENING = "# Handoff from earlier in this conversation"
SUMMARY_HEADING = "Summary of our conversation so far:\n\n"


def is_stand_in(message: Message) -> bool:
    """Whether a compaction wrote it. In a coding tool's file only its wording tells that."""
    if message.role != "user" or message.origin in (INJECTED, REPAIR):
        return False
    return bool(message.origin) or message.text.startswith(SUMMARY_HEADING) or is_handoff(message)


def is_handoff(message: Message) -> bool:
    """Known by its first line. A tool's result or injected text is never one, whatever it says."""
    believed = message.role == "user" and message.origin != INJECTED
    return believed and message.text.lstrip().startswith(OPENING)
