"""The Model protocol: all that strategies and probes know about a backend."""

from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.context.usage import Rates, Usage


@dataclass(frozen=True, slots=True)
class ModelRef:
    provider: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "ModelRef":
        """Split `provider/model` on the first slash."""
        provider, _, name = (part.strip() for part in text.partition("/"))
        if not provider or not name:
            raise ValueError(f"Write {text!r} as provider/model, such as ollama/gemma4:26b.")
        return cls(provider.lower(), name)

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    def to_json(self) -> Json:
        return {"provider": self.provider, "name": self.name}


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """One call. Settings that must not vary within a run belong to the Model instead."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    max_tokens: int | None = None
    """A cap on the visible reply. A provider adds room for thinking where the model thinks."""
    reusable: int | None = None
    """How many leading messages are worth a cache marker; `None` for all, 0 for none."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply, enforced where the backend can."""


@dataclass(frozen=True, slots=True)
class Traits:
    """How a backend and its prefix cache behave."""

    server: str = ""
    """Models with the same server share its queue."""
    admission: Literal["serial", "leader", "parallel"] = "parallel"
    single_cache: bool = False
    """It serves one request at a time from one cache, which any other prompt evicts."""
    min_cached_tokens: int = 0
    on_this_machine: bool = False
    thinking_room: int = 0
    """The most that it is known to add to a request's cap, in order to think."""


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should know and that stays true, such as dropped tools."""

    text: str


@dataclass(frozen=True, slots=True)
class Waiting:
    """Why nothing is arriving just now: a retry delay, a download, a model loading."""

    text: str
    done: int | None = None
    total: int | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    """The one ending of a stream that succeeded."""

    message: Message
    usage: Usage = field(default_factory=Usage)
    cut_off: bool = False
    """The output cap or the window ended it."""
    prompt_size: int | None = None
    """The prompt's tokens counted once. `usage` also counts attempts that failed."""


Event = TextDelta | ReasoningDelta | Notice | Waiting | Reply

ErrorKind = Literal[
    "config", "unreachable", "missing-model", "auth", "credit", "rate-limit",
    "overflow", "server", "stream", "empty", "request",
]  # fmt: skip


LASTING_ERRORS: tuple[ErrorKind, ...] = ("config", "unreachable", "missing-model", "auth", "credit")
"""These would fail the next call too, so a batch stops at them."""


class ModelError(Exception):
    """A failed call. Its text names the cause and the remedy."""

    def __init__(self, message: str, kind: ErrorKind = "server", usage: Usage | None = None):
        super().__init__(message)
        self.kind = kind
        self.usage = usage
        """What the failed call used; `None` if it was refused before any work."""


class Model(Protocol):
    @property
    def ref(self) -> ModelRef: ...

    @property
    def traits(self) -> Traits: ...

    def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        """Events that end in one `Reply`, or a `ModelError`. Closing it ends the request."""

    def body(self, request: Request) -> Json:
        """The JSON that `stream` sends for this request. It holds no key."""

    async def window(self) -> int | None:
        """The context window in tokens, where the backend tells it. Never raises."""

    def rates(self) -> Rates | None:
        """Its prices, if known."""


async def complete(
    model: Model, request: Request, on_event: Callable[[Event], None] | None = None
) -> Reply:
    reply = None
    async with aclosing(model.stream(request)) as events:
        async for event in events:
            if isinstance(event, Reply):
                reply = event
            elif on_event:
                on_event(event)
    if reply is None:
        raise ModelError(f"{model.ref} stopped without finishing. Try again.", "stream", Usage())
    return reply
