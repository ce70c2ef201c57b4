"""A turn's model calls as a flat list."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from compaction.context.json_values import Json, known
from compaction.context.model import ModelRef
from compaction.context.usage import Usage
from explorer.runs.files.transfer.logged import LoggedResult, LoggedTurn
from fanout.results import CacheState

CallKind = Literal["answer", "annotation", "baseline", "overhead"]


@dataclass(frozen=True, slots=True)
class Call:
    """An answer, a probe or an overhead, however many requests it took."""

    turn: int
    kind: CallKind
    id: str
    label: str
    model: ModelRef
    usage: Usage
    latency_ms: int | None
    queued_ms: int = 0
    cache_state: CacheState | None = None
    cached_share_estimate: float | None = None
    superseded: bool = False
    error: str | None = None

    @property
    def is_probe(self) -> bool:
        return self.kind in ("annotation", "baseline")

    def to_json(self) -> Json:
        return known(
            turnIndex=self.turn,
            kind=self.kind,
            id=self.id,
            label=self.label,
            model=str(self.model),
            cacheState=self.cache_state,
            superseded=self.superseded,
            **self.usage.to_json(),
            evaluatedTokens=self.usage.evaluated,
            cachedShareEstimate=self.cached_share_estimate,
            latencyMs=self.latency_ms,
            queuedMs=self.queued_ms,
            error=self.error,
        )


def calls_of(turn: LoggedTurn) -> Iterator[Call]:
    is_seed, ended = not turn.user_text, turn.status != "answering"
    if ended and not is_seed:
        error = None if turn.status in (None, "probing", "complete") else turn.error or turn.status
        usage, latency = turn.answer_usage, turn.answer_latency_ms
        yield Call(
            turn.index, "answer", "answer", "Answer", turn.answer_model, usage, latency, error=error
        )
    yield from (_probe(turn, logged, superseded=False) for logged in turn.fanout)
    yield from (_probe(turn, logged, superseded=True) for logged in turn.superseded)
    for extra in turn.overheads:
        name, model = extra.purpose, extra.model or turn.answer_model
        yield Call(
            turn.index, "overhead", name, name.capitalize(), model, extra.usage, extra.latency_ms
        )


def _probe(turn: LoggedTurn, logged: LoggedResult, *, superseded: bool) -> Call:
    result = logged.result
    return Call(
        turn.index,
        result.kind,
        result.probe_id,
        result.label,
        result.model,
        result.usage,
        result.latency_ms,
        result.queued_ms,
        result.cache_state,
        result.cached_share_estimate,
        superseded,
        result.error,
    )
