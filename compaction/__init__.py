"""A context, and the strategies that shrink it. Start with `compact`."""

from compaction.asking import ask_about
from compaction.compacting import compact
from compaction.job import Job, Plan
from compaction.messages import Message, ToolCall, assistant, system, tool_result, user
from compaction.model import Model, ModelError, ModelRef, Reply, Request, ToolSpec, complete
from compaction.options import Options
from compaction.registry import get_strategy, register, strategies
from compaction.result import RECORD_KINDS, Compaction, CompactionError, Fate, Record
from compaction.sizes import Sizer
from compaction.strategy import Strategy
from compaction.usage import Rates, Usage
from compaction.validity import problems, repair

__all__ = [
    "RECORD_KINDS",
    "Compaction",
    "CompactionError",
    "Fate",
    "Job",
    "Message",
    "Model",
    "ModelError",
    "ModelRef",
    "Options",
    "Plan",
    "Rates",
    "Record",
    "Reply",
    "Request",
    "Sizer",
    "Strategy",
    "ToolCall",
    "ToolSpec",
    "Usage",
    "ask_about",
    "assistant",
    "compact",
    "complete",
    "get_strategy",
    "problems",
    "register",
    "repair",
    "strategies",
    "system",
    "tool_result",
    "user",
]
