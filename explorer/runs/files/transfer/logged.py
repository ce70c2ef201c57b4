"""The lines of a `fanout.jsonl`, ours or the TypeScript original's, checked and typed."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from compaction.context.model import ModelRef
from compaction.context.usage import Usage
from compaction.result import RecordKind
from explorer.runs.store.records import Count
from fanout import ProbeResult
from fanout.probes import Kind
from fanout.results import MissCause

Amount = Annotated[float, Field(ge=0, lt=2**53)]


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, protected_namespaces=())


class LoggedUsage(_Shape):
    prompt_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    completion_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    cost_usd: Amount | None = None
    prompt_ms: Amount | None = None

    @property
    def usage(self) -> Usage:
        return Usage(
            self.prompt_tokens,
            self.cached_tokens,
            self.cache_write_tokens,
            self.completion_tokens,
            self.reasoning_tokens,
            self.cost_usd,
            self.prompt_ms,
        )


class LoggedOverhead(LoggedUsage):
    purpose: str
    model: ModelRef | None = None
    latency_ms: Count | None = None


class _LoggedRecord(_Shape):
    kind: RecordKind
    text: str


class _LoggedTally(_Shape):
    kept: Count
    total: Count


class LoggedResult(LoggedUsage):
    probe_id: str
    label: str
    kind: Kind
    model: ModelRef
    text: str = ""
    error: str | None = None
    replacement: list[dict[str, Any]] | None = None
    latency_ms: Count = 0
    queued_ms: Count = 0
    model_calls: Count | None = None
    shared_prefix: bool = False
    miss_cause: MissCause | None = None
    cached_share_estimate: Amount | None = None
    result_tokens: Count = 0
    tokens_before: Count | None = None
    literals_kept: Amount | None = None
    scorecard: dict[str, _LoggedTally] | None = None
    notes: tuple[str, ...] = ()
    records: tuple[_LoggedRecord, ...] = ()

    @property
    def result(self) -> ProbeResult:
        """The figures and the text, without the replacement."""
        # The original counts no calls; only its truncate makes none.
        calls = int(self.probe_id != "truncate") if self.model_calls is None else self.model_calls
        return ProbeResult(
            self.probe_id,
            self.label,
            self.kind,
            self.model,
            text=self.text,
            error=self.error,
            usage=self.usage if calls else Usage.total([]),
            latency_ms=self.latency_ms,
            queued_ms=self.queued_ms,
            calls=calls,
            shared_prefix=self.shared_prefix,
            miss_cause=self.miss_cause,
            cached_share_estimate=self.cached_share_estimate,
            result_tokens=self.result_tokens,
        )


class LoggedSwitch(_Shape):
    kind: Literal["continue", "restore", "undo"]
    turn_index: Count | None = None
    probe_id: str | None = None
    tokens_before: Count
    tokens_after: Count


class LoggedTurn(_Shape):
    run_id: str
    answer_model: ModelRef
    fanout_model: ModelRef
    index: Count
    status: str | None = None
    """The original gives none."""
    error: str | None = None
    user_text: str
    assistant_text: str
    tool_calls: tuple[str, ...] = ()
    context_tokens_before: Count
    context_tokens_after: Count
    answer_latency_ms: Count = 0
    answer_cost_usd: Amount | None = None
    answer_prompt_tokens: Count | None = None
    answer_cached_tokens: Count | None = None
    answer_cache_write_tokens: Count | None = None
    answer_completion_tokens: Count | None = None
    answer_prompt_ms: Amount | None = None
    fanout: tuple[LoggedResult, ...] = ()
    superseded: tuple[LoggedResult, ...] = ()
    overheads: tuple[LoggedOverhead, ...] = ()
    switches: tuple[LoggedSwitch, ...] = ()
    continued_from: str | None = None

    @property
    def by_original(self) -> bool:
        return self.status is None

    @property
    def answer_usage(self) -> Usage:
        return Usage(
            prompt=self.answer_prompt_tokens,
            cached=self.answer_cached_tokens,
            cache_write=self.answer_cache_write_tokens,
            output=self.answer_completion_tokens,
            cost_usd=self.answer_cost_usd,
            prompt_ms=self.answer_prompt_ms,
        )
