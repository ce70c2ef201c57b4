"""A named way to compact."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from compaction.job import Job, Plan


@dataclass(frozen=True, slots=True)
class Strategy:
    id: str
    name: str
    description: str
    plan: Callable[[Job], Awaitable[Plan]]
    uses_model: bool = False
    warm: bool = False
    """It asks on the conversation's own prefix."""
