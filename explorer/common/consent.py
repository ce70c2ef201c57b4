"""What an action would send where, and at what price, for the user to agree to beforehand.

A command asks with `Output.ask`. A page shows `consent.html` for as long as `is_pending`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from compaction import Model, Rates
from compaction.context.json_values import Json, known
from explorer.common.figures import dollars

_LONG_SUMMARY = 2000


@dataclass(frozen=True, slots=True)
class Estimate:
    prompt: int
    output: int
    cost: float | None

    @classmethod
    def total(cls, estimates: Iterable["Estimate"]) -> "Estimate":
        parts = list(estimates)
        costs = [part.cost for part in parts if part.cost is not None]
        return cls(
            sum(part.prompt for part in parts),
            sum(part.output for part in parts),
            sum(costs) if len(costs) == len(parts) else None,
        )

    @classmethod
    def of_summary(cls, tokens: int, budget: int, rates: Rates | None) -> "Estimate":
        """Of a model reading this many tokens once, uncached, and compacting them."""
        output = min(budget, _LONG_SUMMARY)
        return cls(tokens, output, tokens * rates.input + output * rates.output if rates else None)

    def __str__(self) -> str:
        cost = f"about {dollars(self.cost)}" if self.cost else dollars(self.cost)
        return f"about {self.prompt:,} tokens in and {self.output:,} out, {cost}"

    def to_json(self) -> Json:
        return known(promptTokens=self.prompt, completionTokens=self.output, costUsd=self.cost)


@dataclass(frozen=True, slots=True)
class Consent:
    model: Model
    what: str = ""
    """What the estimate is of, such as `3 sessions`."""
    estimate: Estimate | None = None
    private: bool = False
    """Whether text from the user's sessions is sent."""

    @property
    def warning(self) -> str:
        """Empty unless private text would leave this machine."""
        if not self.private or self.model.traits.on_this_machine:
            return ""
        return (
            f"Text from your sessions will leave this machine, for {self.model.ref}. "
            "What looks like a key is masked first; other secrets are not."
        )

    @property
    def is_needed(self) -> bool:
        """Whether private text would leave this machine, or the estimate is anything but free."""
        return bool(self.warning or (self.estimate and self.estimate.cost != 0))

    @property
    def key(self) -> str:
        """What a page posts as `consent` to agree. It does not hold for another model."""
        return str(self.model.ref)

    def is_pending(self, posted: str | None) -> bool:
        return self.is_needed and posted != self.key
