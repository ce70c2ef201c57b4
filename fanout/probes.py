"""Probes: what to ask of a context, and the sets that come built in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from compaction import Options, get_strategy
from compaction.context.json_values import Json, known
from compaction.context.model import Model, ModelRef

Kind = Literal["annotation", "baseline"]

REPLY_TOKENS = 400

_ID = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True, slots=True)
class Probe:
    """An annotation asks `question` after the verbatim history; a baseline runs `strategy_id`."""

    id: str
    label: str
    kind: Kind = "annotation"
    question: str = ""
    strategy_id: str = ""
    options: Options = field(default_factory=Options)
    model: Model | ModelRef | None = None
    """Overrides the fan-out's model. A `ModelRef` needs `run_fanout(open_model=…)`."""

    @property
    def model_ref(self) -> ModelRef | None:
        return self.model if isinstance(self.model, ModelRef | None) else self.model.ref

    @property
    def reply_tokens(self) -> int:
        """An annotation's output cap. On a warm prefix, writing is most of a probe's time."""
        return _SHORT_REPLIES.get(self.question, REPLY_TOKENS)

    def to_json(self) -> Json:
        return known(
            id=self.id,
            label=self.label,
            kind=self.kind,
            question=self.question or None,
            strategyId=self.strategy_id or None,
            strategyOptions=self.options.to_json() or None,
            model=ref.to_json() if (ref := self.model_ref) else None,
        )

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Raises `ValueError`, naming the probe and what to fix."""
        if not isinstance(data, Mapping) or not _ID.fullmatch(_text(data, "id")):
            raise ValueError("A probe needs an id: up to 64 letters, digits, dots and dashes.")
        try:
            options = data.get("strategyOptions") or {}
            if not isinstance(options, Mapping):
                raise ValueError("strategyOptions must be an object.")
            return cls(
                id=data["id"],
                label=_text(data, "label") or data["id"],
                kind=data.get("kind", "annotation"),
                question=_text(data, "question"),
                strategy_id=_text(data, "strategyId"),
                options=Options.from_json(options),
                model=ref_from_json(data.get("model")),
            )
        except ValueError as error:
            raise ValueError(f"Probe {data['id']!r}: {error}") from error

    def check(self) -> None:
        """Raises `ValueError` if it cannot run here. A stored probe may outlive its strategy."""
        if self.kind == "baseline":
            get_strategy(self.strategy_id)
        elif self.kind != "annotation":
            raise ValueError(f"Probe {self.id!r}: kind must be annotation or baseline.")
        elif not self.question.strip():
            raise ValueError(f"Probe {self.id!r}: an annotation needs a question.")


def ref_from_json(value: object) -> ModelRef | None:
    """A model given as `{provider, name}` or as `provider/model`."""
    match value:
        case None | "":
            return None
        case str(text):
            return ModelRef.parse(text)
        case {"provider": str(provider), "name": str(name)}:
            return ModelRef.parse(f"{provider}/{name}")
    raise ValueError('Give a model as {"provider": …, "name": …} or as "provider/model".')


def _text(data: Mapping[str, Any], key: str) -> str:
    value = data.get(key) or ""
    if not isinstance(value, str):
        raise ValueError(f"{key} must be text.")
    return value


_ANNOTATIONS = (
    Probe(
        "title",
        "Title",
        question="Write a title for our conversation, in eight words or fewer. Only the title.",
    ),
    Probe(
        "intent",
        "What are we trying to do?",
        question="In one sentence: what am I really trying to achieve in this conversation?",
    ),
    Probe(
        "done",
        "Is this done?",
        question="Is my task finished? Say yes or no, then what remains in one sentence.",
    ),
    Probe(
        "open-loops",
        "Open loops",
        question="List in a few short bullets what we raised and left unresolved, or say none.",
    ),
)
# By question, so that a probe which the user rewords gets the full cap again.
_SHORT_REPLIES = {
    probe.question: cap for probe, cap in zip(_ANNOTATIONS, (32, 64, 64, 128), strict=True)
}


def _baseline(strategy_id: str, label: str) -> Probe:
    return Probe(strategy_id, label, "baseline", strategy_id=strategy_id)


_TRUNCATE = _baseline("truncate", "Truncate")

DEFAULT_PROBES = (
    *_ANNOTATIONS,
    _baseline("through-line-and-facts", "Through-line and facts"),
    _TRUNCATE,
)
WARM_PROBES = (*_ANNOTATIONS, _baseline("through-line-warm", "Through-line, warm"), _TRUNCATE)
