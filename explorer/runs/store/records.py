"""The stored shapes of a turn's comparison and of a card's evidence."""

from typing import Annotated, Any, Literal, Self
from zlib import crc32

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from compaction import Usage
from compaction.context.json_values import Json

FULL = "full"
"""Names the uncompacted context, where a probe id names a baseline."""

Count = Annotated[int, Field(ge=0, lt=2**53)]


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls.model_validate(data)

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Evidence(_Record):
    payback: dict[str, str | int] = {}
    fates: dict[Literal["summarised", "masked", "dropped"], list[tuple[Count, Count]]] = {}


class Sitting(_Record):
    """The quiz, taken under one context."""

    given: list[str] = []
    error: str = ""


class Attempt(_Record):
    """The tried question, answered under one context."""

    key: str
    label: str
    tokens: Count
    parts: list[list[Count] | dict[str, Any]]
    """The context exactly as it was sent, stored as a card's replacement is."""
    budget: Count | None = None
    """That of its baseline."""
    steps: list[dict[str, Any]] = []
    error: str = ""
    notices: list[str] = []
    usages: list[dict[str, int | float]] = []
    with_tools: bool = False
    latency_ms: Count = 0
    first_token_ms: Count | None = None

    @property
    def mark(self) -> str:
        """Tells it from a later attempt under the same key."""
        return f"{crc32(self.model_dump_json(exclude={'parts'}).encode()):x}"

    @property
    def usage(self) -> Usage:
        return Usage.total(map(Usage.from_json, self.usages))

    @property
    def answered(self) -> bool:
        return bool(self.steps and self.usages) and not self.error


class Trial(_Record):
    question: str
    attempts: list[Attempt]
    adopted: str = ""
    """The key of the attempt that became a turn."""

    @property
    def answered(self) -> bool:
        return any(attempt.answered for attempt in self.attempts)


class Comparison(_Record):
    budget: Count = 0
    strategies: list[str] = []
    questions: list[tuple[str, str]] = []
    """Each with its answer. They outlive a change of budget, so that scores stay comparable."""
    discarded: Count = 0
    quiz_error: str = ""
    sittings: dict[str, Sitting] = {}
    trial: Trial | None = None
    trial_error: str = ""
    """Why a later question did not take the trial's place."""

    @property
    def is_scored(self) -> bool:
        return any(not sitting.error for sitting in self.sittings.values())
