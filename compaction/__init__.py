"""A context, and the strategies that shrink it. Start with `compact`."""

from compaction.asking import ask_about
from compaction.compacting import compact
from compaction.economics import payback, shared_tokens
from compaction.editing import with_pinned_facts, with_summary
from compaction.job import Job, Plan
from compaction.loss import lost_literals
from compaction.messages import Message, ToolCall, assistant, system, tool_result, user
from compaction.model import (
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
from compaction.options import Options
from compaction.quiz import take_quiz, write_quiz
from compaction.registry import get_strategy, register, strategies
from compaction.result import Compaction, CompactionError
from compaction.sizes import Sizer, estimate_text
from compaction.strategy import Strategy
from compaction.transcript import handoff
from compaction.usage import Rates, Usage
from compaction.validity import problems, repair

__all__ = [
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
    "Sizer",
    "Strategy",
    "TextDelta",
    "ToolCall",
    "ToolSpec",
    "Traits",
    "Usage",
    "ask_about",
    "assistant",
    "compact",
    "complete",
    "estimate_text",
    "get_strategy",
    "handoff",
    "lost_literals",
    "payback",
    "problems",
    "register",
    "repair",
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
