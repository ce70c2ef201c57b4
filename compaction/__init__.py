"""A context, and the strategies that shrink it. Start with `compact`."""

from compaction.asking import ask_about
from compaction.compacting import compact
from compaction.economics import Payback, payback, shared_tokens
from compaction.editing import summary_of, with_pinned_facts, with_summary
from compaction.job import Job, Plan
from compaction.literals import Literal, find_literals
from compaction.loss import lost_literals, mark_lost, share_kept
from compaction.messages import Message, ToolCall, assistant, system, tool_result, user
from compaction.model import Model, ModelError, ModelRef, Reply, Request, ToolSpec, complete
from compaction.options import Options
from compaction.quiz import Answer, Question, Quiz, Score, take_quiz, write_quiz
from compaction.registry import get_strategy, register, strategies
from compaction.result import RECORD_KINDS, Compaction, CompactionError, Fate, Record
from compaction.sizes import Sizer
from compaction.strategy import Strategy
from compaction.transcript import full_text, handoff
from compaction.usage import Rates, Usage
from compaction.validity import problems, repair

__all__ = [
    "RECORD_KINDS",
    "Answer",
    "Compaction",
    "CompactionError",
    "Fate",
    "Job",
    "Literal",
    "Message",
    "Model",
    "ModelError",
    "ModelRef",
    "Options",
    "Payback",
    "Plan",
    "Question",
    "Quiz",
    "Rates",
    "Record",
    "Reply",
    "Request",
    "Score",
    "Sizer",
    "Strategy",
    "ToolCall",
    "ToolSpec",
    "Usage",
    "ask_about",
    "assistant",
    "compact",
    "complete",
    "find_literals",
    "full_text",
    "get_strategy",
    "handoff",
    "lost_literals",
    "mark_lost",
    "payback",
    "problems",
    "register",
    "repair",
    "share_kept",
    "shared_tokens",
    "strategies",
    "summary_of",
    "system",
    "take_quiz",
    "tool_result",
    "user",
    "with_pinned_facts",
    "with_summary",
    "write_quiz",
]
