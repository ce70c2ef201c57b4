"""Messages: frozen values, equal by content. Ids and positions belong to storage."""

from dataclasses import dataclass, field
from typing import Any, Literal

from compaction.context.json_text import decode_exactly

Role = Literal["system", "user", "assistant", "tool"]

INJECTED = "the coding tool"
"""The `origin` of user-role text that no person typed, such as a hook's output."""
TOOL_SUMMARY = "source-session"
"""The `origin` of the summary that a coding tool wrote when it compacted."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str = "{}"
    """JSON text as the model wrote it: respelling it would change the cached prefix."""

    @property
    def input(self) -> dict[str, Any]:
        """The arguments as an object; text that is not one comes back under `input`."""
        try:
            value = decode_exactly(self.arguments or "{}")
        except ValueError:
            value = self.arguments
        return value if isinstance(value, dict) else {"input": value}


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool = False
    reasoning: str = ""
    replay: str = ""
    """Opaque JSON that the provider wants back, such as signatures and thinking blocks."""
    origin: str = ""
    """Who wrote it, such as a strategy; empty for what was really said."""
    pinned: bool = field(default=False, compare=False)
    """Every strategy keeps a pinned message word for word."""
    source: Any = field(default=None, compare=False, repr=False)
    """The caller's own items that it was read from, to be given back. It is never stored."""


def system(text: str) -> Message:
    return Message("system", text)


def user(text: str) -> Message:
    return Message("user", text)


def assistant(text: str = "", *tool_calls: ToolCall) -> Message:
    return Message("assistant", text, tool_calls)


def tool_result(call: ToolCall, text: str, *, is_error: bool = False) -> Message:
    return Message("tool", text, tool_call_id=call.id, tool_name=call.name, is_error=is_error)
