"""What an action would send where, and at what price, for the user to agree to beforehand.

A command asks with `Output.ask`. A page shows `consent.html` for as long as `is_pending`.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from compaction import Model, ModelRef, Rates
from compaction.context.json_values import Json, known
from explorer.common.errors import Invalid, Refusal
from explorer.common.figures import dollars, rough_dollars

THRESHOLD_VARIABLE = "CONTEXT_EXPLORER_ASK_ABOVE"

_THRESHOLD = "0.25"
_ASSUMED_PRICE = 5e-6
"""Dollars a token, only to decide whether to ask. It is never shown."""
_LONG_SUMMARY = 2000


def threshold() -> float:
    """The dollars that one action may be expected to cost without asking first."""
    text = os.environ.get(THRESHOLD_VARIABLE, "").strip() or _THRESHOLD
    with suppress(ValueError):
        if (amount := float(text.removeprefix("$"))) >= 0:
            return amount
    raise Invalid(f"{THRESHOLD_VARIABLE} is {text!r}. Set it to US dollars, such as 0.50.")


@dataclass(frozen=True, slots=True)
class Estimate:
    prompt: int
    output: int
    cost: float | None
    cache_saving: float = 0
    """What `cost` counts on the provider's cache to save."""

    @classmethod
    def total(cls, estimates: Iterable["Estimate"]) -> "Estimate":
        parts = list(estimates)
        costs = [part.cost for part in parts if part.cost is not None]
        return cls(
            sum(part.prompt for part in parts),
            sum(part.output for part in parts),
            sum(costs) if len(costs) == len(parts) else None,
            sum(part.cache_saving for part in parts),
        )

    @classmethod
    def of_summary(cls, tokens: int, budget: int | None, rates: Rates | None) -> "Estimate":
        """The estimate for a model to read this many tokens once, uncached, and compact them."""
        return cls.of_calls(tokens, summary_tokens(tokens, budget), rates)

    @classmethod
    def of_calls(cls, prompt: int, output: int, rates: Rates | None, cached: int = 0) -> "Estimate":
        """Prompt tokens that are not read from the cache may be written to it, which costs more."""
        if rates is None:
            return cls(prompt, output, None)
        fresh = max(rates.input, rates.cache_write)
        saving = cached * (fresh - rates.cache_read)
        return cls(prompt, output, prompt * fresh + output * rates.output - saving, saving)

    @property
    def at_stake(self) -> float:
        """The cost, or with an unknown price, what a large model would charge."""
        return (self.prompt + self.output) * _ASSUMED_PRICE if self.cost is None else self.cost

    @property
    def price(self) -> str:
        if not self.cost:
            return dollars(self.cost)
        return f"about {rough_dollars(self.cost) if self.cost >= 0.01 else dollars(self.cost)}"

    def __str__(self) -> str:
        text = f"about {self.prompt:,} tokens in and {self.output:,} out, {self.price}"
        if self.cost and self.cache_saving >= 0.01:
            text += f" ({rough_dollars(self.cost + self.cache_saving)} if the cache misses)"
        return text

    def to_json(self) -> Json:
        return known(promptTokens=self.prompt, completionTokens=self.output, costUsd=self.cost)


def summary_tokens(tokens: int, budget: int | None) -> int:
    """How long a model's summary of this many tokens is expected to be."""
    return min(tokens // 3, budget or _LONG_SUMMARY, _LONG_SUMMARY)


@dataclass(frozen=True, slots=True)
class Part:
    """One line of an estimate that has several, such as the answer and its probes."""

    what: str
    model: ModelRef
    estimate: Estimate


@dataclass(frozen=True, slots=True)
class Consent:
    model: Model
    what: str = ""
    """What the estimate is of, such as `3 sessions`."""
    estimate: Estimate | None = None
    private: bool = False
    """Whether text from the user's sessions is sent."""
    parts: tuple[Part, ...] = ()
    """What the estimate adds up."""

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
    def is_costly(self) -> bool:
        """Whether the estimate passes the user's threshold."""
        if self.parts:  # In their total, one unknown price would hide the known ones.
            return sum(part.estimate.at_stake for part in self.parts) > threshold()
        return self.estimate is not None and self.estimate.at_stake > threshold()

    @property
    def is_needed(self) -> bool:
        return bool(self.warning) or self.is_costly

    @property
    def key(self) -> str:
        """What a page posts as `consent` to agree. It does not hold for other models."""
        models = dict.fromkeys([self.model.ref, *(part.model for part in self.parts)])
        return " ".join(map(str, models))

    def is_pending(self, posted: str | None) -> bool:
        return self.is_needed and posted != self.key


class Unagreed(Refusal):
    """An action that waits for consent. Nothing was sent or changed."""

    status = 402

    def __init__(self, consent: Consent, **shown: object) -> None:
        super().__init__(f"Nothing was sent. Estimate: {consent.estimate}.")
        self.shown = {"consent": consent, "variable": THRESHOLD_VARIABLE, **shown}
        self.shown["threshold"] = f"${threshold():g}"
