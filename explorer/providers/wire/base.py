"""What the wire protocols have in common."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal

from compaction.context.json_text import decode, encode, whole_characters
from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall
from compaction.context.model import ReasoningDelta, TextDelta, ToolSpec
from compaction.context.usage import Usage
from explorer.providers.catalog import Provider
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.facts import Description, Feature
from explorer.providers.wire.history import History

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)
"""The exceptions that come of reading JSON that lacks the documented shape."""

Thinking = Literal["usual", "off", "least"]
"""`least` is for a model that refuses `off` but takes a low level."""

_OPEN, _CLOSE = "<think>", "</think>"
_FILTERED = {
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
}


@dataclass(frozen=True, slots=True)
class Call:
    """A request as it will be sent: tidied, and without what the model refuses."""

    provider: Provider
    name: str
    history: History
    tools: tuple[ToolSpec, ...]
    max_tokens: int | None
    schema: Mapping[str, Any] | None
    thinking: Thinking
    session_key: str
    window: int | None
    description: Description
    refused: Set[Feature]

    @property
    def author(self) -> str:
        return f"{self.provider.id}/{self.name}"

    def replay(self, message: Message) -> Json:
        """The signatures stored with a reply, if this model wrote it. Another's are refused."""
        try:
            stored = decode(message.replay) if message.replay else None
        except ValueError:
            return {}
        return stored if isinstance(stored, dict) and stored.get("by") == self.author else {}


class StreamError(Exception):
    """An error that arrived inside a successful response."""

    def __init__(self, payload: Any) -> None:
        self.payload = payload


@dataclass(slots=True)
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    signature: Any = None

    def finished(self) -> ToolCall:
        fields = self.id or secrets.token_hex(5)[:9], self.name, self.arguments or "{}"
        id, name, arguments = (whole_characters(str(field)) for field in fields)
        return ToolCall(id, name, arguments)


class Pieces:
    """Text that arrives in pieces, which a server may cut in the middle of a surrogate pair."""

    def __init__(self) -> None:
        self.whole: list[str] = []
        self.length = 0
        self._half = ""

    def add(self, piece: str, *, last: bool = False) -> str:
        """Returns the whole characters that this piece adds."""
        text, self._half = self._half + piece, ""
        if not text.isascii():
            if not last and "\ud800" <= text[-1] <= "\udbff":
                text, self._half = text[:-1], text[-1]
            text = whole_characters(text)
        if text:
            self.whole.append(text)
            self.length += len(text)
        return text


class Reader(ABC):
    """Gathers one reply from the values of its stream."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.deltas: list[TextDelta | ReasoningDelta] = []
        """What has arrived since the caller last emptied it."""
        self.calls: list[PartialCall] = []
        self.usage = Usage()
        self.finish = ""
        """The server's reason for stopping. Without one, the stream was cut."""
        self.ended = False
        """Whether the server has marked the end of the stream."""
        self._text = Pieces()
        self._reasoning = Pieces()
        self._tagged: Literal["maybe", "inside", "after", "no"] = "maybe"
        self._held = ""

    @abstractmethod
    def read(self, value: Json) -> None: ...

    def close(self) -> None:  # noqa: B027 - only some protocols need it.
        """Called when the stream has ended without a failure."""

    def replay(self) -> Json:
        """The signatures and reasoning to store with the reply, for `Call.replay` to send back."""
        return {}

    @property
    def began(self) -> bool:
        return bool(self._text.whole or self._reasoning.whole or self.calls)

    @property
    def cut_off(self) -> bool:
        return self.finish.lower() in ("length", "max_tokens", "model_context_window_exceeded")

    @property
    def flaw(self) -> str:
        """Why the server says that the reply must not be used, and the remedy. Often empty."""
        if self.finish.lower() in _FILTERED:
            remedy = "Reword the question, or pick another model."
            return f"withheld all or part of the reply ({self.finish}). {remedy}"
        if self.finish == "schema_enforcement_failed":
            return "could not keep the reply to its schema. Try again, or pick another model."
        return ""

    def say(self, text: str | None, *, last: bool = False) -> int:
        """Returns the number of characters by which the reply's text grew."""
        if added := self._text.add(text or "", last=last):
            self.deltas.append(TextDelta(added))
        return len(added)

    def think(self, text: str | None, *, last: bool = False) -> None:
        if text := self._reasoning.add(text or "", last=last):
            self.deltas.append(ReasoningDelta(text))

    def say_or_think(self, text: str) -> None:
        """Like `say`, but a leading `<think>…</think>`, which some servers leave in, is thought."""
        if self._tagged == "no":
            self.say(text)
            return
        text, self._held = self._held + text, ""
        if self._tagged == "maybe":
            if text.lstrip().startswith(_OPEN):
                self._tagged, text = "inside", text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held = text
            else:
                self._tagged = "no"
                self.say(text)
        if self._tagged == "inside":
            thought, closed, text = text.partition(_CLOSE)
            if closed:
                self._tagged = "after"
            elif (start := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[start:]):
                thought, self._held = thought[:start], thought[start:]
            self.think(thought)
        if self._tagged == "after" and text.strip():
            self._tagged = "no"
            self.say(text.lstrip())

    def message(self) -> Message:
        inside = self._tagged == "inside"
        self.think(self._held if inside else "", last=True)
        self.say("" if inside else self._held, last=True)
        self._held = ""
        if self.cut_off:  # Half a call must never run.
            self.calls = [call for call in self.calls if _is_whole(call)]
        replay = self.replay()
        return Message(
            "assistant",
            "".join(self._text.whole),
            tuple(call.finished() for call in self.calls),
            reasoning="".join(self._reasoning.whole),
            replay=encode({"by": self.call.author, **replay}).decode() if replay else "",
        )


@dataclass(frozen=True, slots=True)
class Listed:
    """A model in a server's list."""

    name: str
    relayed: bool = False


class Wire(ABC):
    reader: type[Reader]
    has_thinking_levels = False

    @abstractmethod
    def path(self, name: str) -> str: ...

    @abstractmethod
    def body(self, call: Call) -> Json: ...

    @abstractmethod
    async def models(self, endpoint: Endpoint, seconds: float) -> list[Listed]:
        """The server's models, without those that it marks as unfit for chat."""

    @abstractmethod
    async def describe(self, endpoint: Endpoint, name: str) -> Description: ...


def count(value: Any) -> int | None:
    """A reported number of tokens, or `None` for whatever else a server puts there."""
    return value if type(value) is int and value >= 0 else None


def function_tools(call: Call) -> list[Json]:
    return [{"type": "function", "function": declaration(t, "parameters")} for t in call.tools]


def declaration(tool: ToolSpec, schema_field: str) -> Json:
    return {"name": tool.name, "description": tool.description, schema_field: dict(tool.parameters)}


def _is_whole(call: PartialCall) -> bool:
    try:
        return isinstance(decode(call.arguments), dict)
    except ValueError:
        return False
