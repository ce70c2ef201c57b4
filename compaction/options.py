"""What a caller can ask of any strategy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from compaction.context.json_values import Json

_MOST = 1_000_000_000
_FIELDS = {
    "keepTurns": "keep_turns",
    "budget": "budget",
    "focus": "focus",
    "instruction": "instruction",
    "checkpoint": "checkpoint",
    "pinnedFacts": "pinned_facts",
}


@dataclass(frozen=True, slots=True)
class Options:
    keep_turns: int = 0
    """How many of the newest turns stay word for word."""
    budget: int | None = None
    """Tokens of the whole result. By default: what must stay, plus a fifth of the rest."""
    focus: str = ""
    """What a summary should dwell on."""
    instruction: str = ""
    """The user's own request for a summary, in place of the strategy's."""
    checkpoint: int = 0
    """The index of the first message that may be touched."""
    pinned_facts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _require_count("keepTurns", self.keep_turns, least=0)
        _require_count("checkpoint", self.checkpoint, least=0)
        if self.budget is not None:
            _require_count("budget", self.budget, least=1)
        for name in ("focus", "instruction"):
            if not isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be text, not {getattr(self, name)!r}.")
        facts = self.pinned_facts
        if not isinstance(facts, list | tuple) or not all(isinstance(f, str) for f in facts):
            raise ValueError(f"pinnedFacts must be a list of texts, not {facts!r}.")
        object.__setattr__(self, "pinned_facts", tuple(facts))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        valid = ", ".join(_FIELDS)
        if not isinstance(data, Mapping):
            raise ValueError(f"Strategy options must be an object with any of: {valid}.")
        for key in data:
            if key not in _FIELDS:
                raise ValueError(f"Unknown strategy option {key!r}. Choose from: {valid}.")
        return cls(**{_FIELDS[key]: value for key, value in data.items() if value is not None})

    def to_json(self) -> Json:
        """The options that differ from their defaults."""
        data = {key: value for key, name in _FIELDS.items() if (value := getattr(self, name))}
        if self.pinned_facts:
            data["pinnedFacts"] = list(self.pinned_facts)
        return data


def _require_count(name: str, value: object, *, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= _MOST:
        raise ValueError(f"{name} must be a whole number from {least} to {_MOST:,}, not {value!r}.")
