"""What compacting yields: a Compaction, or a CompactionError."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from compaction.context.messages import Message
from compaction.context.usage import Usage
from compaction.scorecard import Scorecard

Fate = Literal["kept", "summarised", "masked", "dropped"]
RecordKind = Literal["facts", "preferences", "open_loops", "mistakes", "skill_candidates"]
RECORD_KINDS: tuple[RecordKind, ...] = get_args(RecordKind)


@dataclass(frozen=True, slots=True)
class Record:
    """One typed learning."""

    kind: RecordKind
    text: str


@dataclass(frozen=True, slots=True)
class Compaction:
    messages: tuple[Message, ...]
    """Kept messages are the input's own objects; new ones carry the strategy's id as `origin`."""
    text: str
    """What a card shows, in markdown."""
    tokens_before: int
    tokens_after: int
    notes: tuple[str, ...]
    """What to know before adopting it."""
    records: tuple[Record, ...]
    """The learnings that this compaction added."""
    fates: tuple[Fate, ...]
    """One for each item of the input."""
    usage: Usage
    literals_kept: float | None
    """The share of the input's distinct literals that still stand; `None` if it had none."""
    scorecard: Scorecard | None = None
    """What became of the requests, rules, last answer, todos, files, effects and literals."""
    native: list[Any] = field(default_factory=list, compare=False, repr=False)
    """`messages` in the format that the conversation came in, ready to send."""


class CompactionError(Exception):
    """No context worth continuing from came out. The text names the cause and the remedy."""

    def __init__(self, message: str, usage: Usage | None = None):
        super().__init__(message)
        self.usage = usage
        """What the attempt used; `None` if no model was called."""
