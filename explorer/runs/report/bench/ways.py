"""The four ways to send a fan-out, each measured over an answer, its probes and the next answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

from compaction.context.json_values import Json, known
from compaction.context.messages import Message, user
from compaction.context.model import (
    Event,
    Model,
    ReasoningDelta,
    Reply,
    Request,
    TextDelta,
    Waiting,
    complete,
)
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from explorer.runs.report.bench import material
from fanout import DEFAULT_PROBES, WARM_PROBES, Probe, ProbeResult, run_fanout
from fanout.scheduler import Schedule

ANSWER_TOKENS = 48
_SAMPLE_TOKENS = 500

Progress = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Way:
    id: str
    label: str
    probes: Sequence[Probe]
    schedule: Schedule
    verbatim: bool = True


WAYS = (
    Way("original", "Other system message, all at once", DEFAULT_PROBES, "parallel", False),
    Way("parallel", "Verbatim prefix, all at once", DEFAULT_PROBES, "parallel"),
    Way("standard", "Verbatim, one at a time (Standard)", DEFAULT_PROBES, "serial"),
    Way("warm", "Verbatim, one at a time, warm summary (Warm)", WARM_PROBES, "serial"),
)


@dataclass(frozen=True, slots=True)
class Measurement:
    way: Way
    answer: Usage
    results: Sequence[ProbeResult]
    wall_ms: int
    next_answer: Usage
    next_first_token_ms: int | None

    @property
    def probes(self) -> Usage:
        return Usage.total(result.usage for result in self.results if result.calls)

    @property
    def contexts_evaluated(self) -> float | None:
        evaluated, size = self.probes.evaluated, self.answer.prompt
        return round(evaluated / size, 2) if evaluated is not None and size else None

    @property
    def cost_usd(self) -> float | None:
        return Usage.total([self.answer, self.probes, self.next_answer]).cost_usd

    @property
    def errors(self) -> list[str]:
        return [f"{result.label}: {result.error}" for result in self.results if result.error]

    def to_json(self) -> Json:
        probes = self.probes
        return known(
            id=self.way.id,
            label=self.way.label,
            contextTokens=self.answer.prompt,
            promptTokens=probes.prompt,
            cachedTokens=probes.cached,
            evaluatedTokens=probes.evaluated,
            contextsEvaluated=self.contexts_evaluated,
            completionTokens=probes.output,
            promptMs=probes.prompt_ms,
            wallMs=self.wall_ms,
            nextFirstTokenMs=self.next_first_token_ms,
            costUsd=self.cost_usd,
            errors=self.errors or None,
        )


async def warm_up(model: Model, progress: Progress) -> Sizer:
    """Load the model, so that no way pays for that, and learn how it counts tokens."""

    def tell(event: Event) -> None:
        if isinstance(event, Waiting):
            progress(
                event.text + (f" {(event.done or 0) / event.total:.0%}" if event.total else "")
            )

    request = Request(material.opening(_SAMPLE_TOKENS), max_tokens=ANSWER_TOKENS)
    reply = await complete(model, request, tell)
    return Sizer().calibrated(request.messages, (), reply.usage.prompt or 0)


async def measure(
    way: Way, model: Model, tokens: int, sizer: Sizer, progress: Progress
) -> Measurement:
    opening = material.opening(round(tokens / sizer.scale))
    progress("the answer")
    answer, _ = await _answer(model, opening)
    context = (*opening, answer.message)

    progress("the probes")
    began = perf_counter()
    results = await run_fanout(
        context if way.verbatim else (material.instructions(), *context[1:]),
        model,
        way.probes,
        on_result=lambda result: progress(f"the probes ({result.label} landed)"),
        answered_by=model.ref,
        schedule=way.schedule,
        sizer=sizer,
    )
    wall_ms = _ms_since(began)

    progress("the next answer")
    following, first_token_ms = await _answer(model, (*context, user(material.FOLLOW_UP)))
    return Measurement(way, answer.usage, results, wall_ms, following.usage, first_token_ms)


async def _answer(model: Model, messages: tuple[Message, ...]) -> tuple[Reply, int | None]:
    """The reply, and the time to its first token."""
    began, arrivals = perf_counter(), []

    def note(event: Event) -> None:
        if isinstance(event, TextDelta | ReasoningDelta):
            arrivals.append(_ms_since(began))

    reply = await complete(model, Request(messages, max_tokens=ANSWER_TOKENS), note)
    return reply, min(arrivals, default=None)


def _ms_since(moment: float) -> int:
    return round((perf_counter() - moment) * 1000)
