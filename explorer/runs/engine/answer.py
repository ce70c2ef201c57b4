"""One answer: the model's stream and its tool loop. It knows no database."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import perf_counter

from compaction.context.messages import Message
from compaction.context.meter import Meter
from compaction.context.model import (
    Event,
    Model,
    ModelError,
    Notice,
    ReasoningDelta,
    Request,
    TextDelta,
    Waiting,
)
from explorer.tools import TOOL_SPECS, run_tool
from fanout.admission import answering

MAX_TOOL_STEPS = 8


class Answer:
    """Holds whatever has arrived, so that it can be saved at any moment and after any ending."""

    def __init__(
        self, context: Sequence[Message], *, use_tools: bool, publish: Callable[..., None]
    ) -> None:
        self.request = Request(tuple(context), TOOL_SPECS if use_tools else ())
        """The latest one sent."""
        self.prompt_size: int | None = None
        """How many tokens the backend counted in it."""
        self._meter = Meter()
        self.usages = self._meter.usages
        self.notices: list[str] = []
        self.first_token_ms: int | None = None
        self.latency_ms = 0
        self._publish = publish
        self._finished: list[Message] = []
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._began = perf_counter()

    @property
    def steps(self) -> list[Message]:
        if not self._text and not self._reasoning:
            return list(self._finished)
        partial = Message("assistant", "".join(self._text), reasoning="".join(self._reasoning))
        return [*self._finished, partial]

    @property
    def text(self) -> str:
        return "\n\n".join(m.text for m in self.steps if m.role == "assistant" and m.text)

    async def stream_from(self, model: Model) -> None:
        try:
            with answering(model):
                await self._converse(model)
        finally:
            self.latency_ms = self._elapsed_ms()

    async def _converse(self, model: Model) -> None:
        context = self.request.messages
        for step in range(1, MAX_TOOL_STEPS + 2):
            reply = await self._meter.complete(model, self.request, self._on_event)
            message, self.prompt_size = reply.message, reply.prompt_size
            if reply.cut_off:
                self._on_event(Notice("The answer was cut off: the window or the cap ran out."))
            if reply.cut_off or not self.request.tools:
                # A cut call may be half written, and a call to no tool cannot be answered.
                message = (
                    replace(message, tool_calls=(), replay="") if message.tool_calls else message
                )
            if not message.tool_calls and not message.text.strip():
                raise ModelError(f"{model.ref} gave an empty answer. Retry or rephrase.", "empty")
            self._text, self._reasoning = [], []
            self._finished.append(message)
            if not message.tool_calls:
                return
            await self._run_tools(message)
            self.request = replace(self.request, messages=(*context, *self._finished))
            if step == MAX_TOOL_STEPS:
                self._on_event(Notice(f"After {step} tool steps it was asked to answer."))
                self.request = replace(self.request, tools=())

    async def _run_tools(self, message: Message) -> None:
        for call in message.tool_calls:
            self._publish("tool-call", name=call.name, input=call.input, id=call.id)
            result = await run_tool(call)
            self._finished.append(result)
            self._publish(
                "tool-result",
                name=call.name,
                isError=result.is_error,
                id=call.id,
                output=result.text,
            )

    def _on_event(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                self._add("delta", self._text, text)
            case ReasoningDelta(text):
                self._add("reasoning", self._reasoning, text)
            case Notice(text) if text not in self.notices:
                self.notices.append(text)
                self._publish("notice", message=text)
            case Waiting(text, done, total):
                progress = {"done": done or 0, "total": total} if total else {}
                self._publish("waiting", message=text, **progress)

    def _add(self, kind: str, pieces: list[str], text: str) -> None:
        if self.first_token_ms is None:
            self.first_token_ms = self._elapsed_ms()
        pieces.append(text)
        self._publish(kind, delta=text)

    def _elapsed_ms(self) -> int:
        return round((perf_counter() - self._began) * 1000)
