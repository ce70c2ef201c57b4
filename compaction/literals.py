"""Literals: the exact strings that a paraphrase loses. Keeping one is not understanding it."""

import re
from collections.abc import Sequence

from compaction.messages import Message

_LITERAL = re.compile(r"https?://[^\s\"'<>)]+|\b\w+(?:[_./]\w+)+|\b[A-Za-z][a-z]+[A-Z]\w*|\b\d{2,}")


def share_kept(before: Sequence[Message], after: Sequence[Message]) -> float | None:
    had, has = _literals(before), _literals(after)
    return len(had & has) / len(had) if had else None


def _literals(messages: Sequence[Message]) -> set[str]:
    return {found for m in messages if m.role != "system" for found in _LITERAL.findall(m.text)}
