"""What a probe found and what it cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.model import ModelRef
from compaction.context.usage import Usage
from compaction.formats.records import to_json
from compaction.result import Fate
from fanout.probes import Kind

CacheState = Literal["hit", "unreported", "missed", "rebuilt", "no-call"]
MissCause = Literal["too-short", "other-model", "cold", "slots", "evicted"]

# Attribute names and their JSON keys, for the fields that are stored as they are.
_PLAIN = {
    "probe_id": "probeId",
    "label": "label",
    "kind": "kind",
    "text": "text",
    "error": "error",
    "latency_ms": "latencyMs",
    "queued_ms": "queuedMs",
    "calls": "modelCalls",
    "shared_prefix": "sharedPrefix",
    "miss_cause": "missCause",
    "cached_share_estimate": "cachedShareEstimate",
    "request_digest": "requestDigest",
    "result_tokens": "resultTokens",
    "tokens_before": "tokensBefore",
    "literals_kept": "literalsKept",
    "scorecard": "scorecard",
    "cost_floor": "costAtLeastUsd",
}


@dataclass(frozen=True, slots=True)
class ProbeResult:
    probe_id: str
    label: str
    kind: Kind
    model: ModelRef
    text: str = ""
    error: str | None = None
    replacement: tuple[Message, ...] | None = None
    """A baseline's context, to continue from."""
    usage: Usage = field(default_factory=Usage)
    latency_ms: int = 0
    queued_ms: int = 0
    """Time spent waiting for its turn on the backend; not part of the latency."""
    calls: int = 0
    shared_prefix: bool = False
    """The claim: every request began with the answer's. `usage.cached` is the measurement."""
    miss_cause: MissCause | None = None
    cached_share_estimate: float | None = None
    """From timings, where the backend reports no cached count."""
    request_digest: str | None = None
    result_tokens: int = 0
    """The size of a baseline's context, or of an annotation's text."""
    tokens_before: int | None = None
    literals_kept: float | None = None
    notes: tuple[str, ...] = ()
    records: tuple[tuple[str, str], ...] = ()
    """Typed learnings, as (kind, text)."""
    fates: tuple[Fate, ...] = ()
    """What a baseline did with each message. It is not part of the JSON."""
    native: list[Any] | None = field(default=None, compare=False, repr=False)
    """The replacement in the format that the conversation came in. It is not part of the JSON."""
    scorecard: Mapping[str, Mapping[str, int]] | None = field(default=None, hash=False)
    """A baseline's `Scorecard.counts()`."""
    cost_floor: float | None = None
    """What its finished calls cost, if one that was cut short leaves `usage.cost_usd` unknown."""

    @property
    def cache_state(self) -> CacheState:
        if not self.calls:
            return "no-call"
        if not self.shared_prefix:
            return "rebuilt"
        if self.usage.cached is None:
            return "unreported"
        return "missed" if self.miss_cause else "hit"

    @property
    def cached_share(self) -> float | None:
        if self.usage.cached is None or not self.usage.prompt:
            return None
        return self.usage.cached / self.usage.prompt

    def to_json(self) -> Json:
        return self.usage.to_json() | known(
            **{key: getattr(self, name) for name, key in _PLAIN.items()},
            model=self.model.to_json(),
            replacement=self.replacement and [to_json(message) for message in self.replacement],
            notes=list(self.notes) or None,
            records=[{"kind": kind, "text": text} for kind, text in self.records] or None,
        )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """The reverse of `to_json`, less `replacement`, which the caller stores separately."""
        plain = {name: data[key] for name, key in _PLAIN.items() if key in data}
        # The TypeScript original counts no calls; only its truncate makes none.
        plain.setdefault("calls", int(data["probeId"] != "truncate"))
        return cls(
            **plain,
            model=ModelRef(data["model"]["provider"], data["model"]["name"]),
            usage=Usage.from_json(data),
            notes=tuple(data.get("notes", ())),
            records=tuple((record["kind"], record["text"]) for record in data.get("records", ())),
        )
