"""A context, and the strategies that shrink it. Start with `compact`."""

from importlib import import_module
from typing import TYPE_CHECKING

from compaction.client_model import ClientModel
from compaction.compactor import compact
from compaction.context.messages import Message, ToolCall, assistant, system, tool_result, user
from compaction.context.model import (
    Model,
    ModelError,
    ModelRef,
    Reply,
    Request,
    TextDelta,
    ToolSpec,
    Traits,
    complete,
)
from compaction.context.sizes import Sizer, estimate_text
from compaction.context.usage import Rates, Usage
from compaction.context.validity import problems, repair
from compaction.economics import payback, shared_tokens
from compaction.edits import with_pinned_facts, with_summary
from compaction.formats.plain_text import handoff
from compaction.job import Job, Plan
from compaction.options import Options
from compaction.questions import ask_about
from compaction.registry import get_strategy, register, strategies
from compaction.result import Compaction, CompactionError
from compaction.scorecard import Scorecard, score
from compaction.state.values import State
from compaction.strategy import Strategy
from compaction.synchronous import compact_sync

# These compile many patterns, so each is imported when it is first named.
_LATE = {
    "lost_literals": "literals.loss",
    "read_state": "state.reader",
    "take_quiz": "quiz",
    "write_quiz": "quiz",
}

if TYPE_CHECKING:
    from compaction.literals.loss import lost_literals
    from compaction.quiz import take_quiz, write_quiz
    from compaction.state.reader import read_state
else:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_LATE]


__all__ = [
    "ClientModel",
    "Compaction",
    "CompactionError",
    "Job",
    "Message",
    "Model",
    "ModelError",
    "ModelRef",
    "Options",
    "Plan",
    "Rates",
    "Reply",
    "Request",
    "Scorecard",
    "Sizer",
    "State",
    "Strategy",
    "TextDelta",
    "ToolCall",
    "ToolSpec",
    "Traits",
    "Usage",
    "ask_about",
    "assistant",
    "compact",
    "compact_sync",
    "complete",
    "estimate_text",
    "get_strategy",
    "handoff",
    "lost_literals",
    "payback",
    "problems",
    "read_state",
    "register",
    "repair",
    "score",
    "shared_tokens",
    "strategies",
    "system",
    "take_quiz",
    "tool_result",
    "user",
    "with_pinned_facts",
    "with_summary",
    "write_quiz",
]
