"""Cache breaks: calls that paid again for a prompt which the cache should have supplied."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from compaction.context.json_values import Json, known
from explorer.transcripts.calls import Call
from explorer.usage.bills import bill_of
from explorer.usage.contents import Contents

Cause = Literal[
    "compaction", "model", "idle", "rewind", "tools", "system", "reasoning", "unexplained"
]

CAUSES: dict[Cause, str] = {
    "compaction": "A compaction",
    "model": "Another model",
    "idle": "Idle past the cache’s life",
    "rewind": "A rewind",
    "tools": "Changed tools",
    "system": "A changed system prompt",
    "reasoning": "Reasoning dropped at a new prompt",
    "unexplained": "Unexplained",
}
"""Where the record supports several, the first is given."""

LEAST_TOKENS = 2000
LEAST_SHARE = 0.1
SHORT_LIFE, LONG_LIFE = timedelta(minutes=5), timedelta(hours=1)


class Break(NamedTuple):
    call: int
    """Its place among the session's calls."""
    position: int
    at: datetime | None
    tokens: int
    """How much of the previous prompt's length was read again."""
    extra_usd: float | None
    """What those tokens cost beyond the price of a cache read."""
    cause: Cause
    at_prompt: bool
    """It was the first call after a person's prompt."""
    idle_seconds: int | None

    @property
    def reason(self) -> str:
        return reason_of(self.cause, at_prompt=self.at_prompt)

    def to_json(self) -> Json:
        return known(
            call=self.call + 1,
            position=self.position,
            at=self.at and self.at.isoformat(),
            tokens=self.tokens,
            extraCostUsd=self.extra_usd,
            cause=self.cause,
            atNewPrompt=self.at_prompt,
            idleSeconds=self.idle_seconds,
        )


def reason_of(cause: Cause, *, at_prompt: bool) -> str:
    """A new prompt is no cause, but it says where to look for one."""
    return CAUSES[cause] + ", at a new prompt" * (cause == "unexplained" and at_prompt)


def find_breaks(calls: Sequence[Call], contents: Contents) -> list[Break]:
    """Side calls and the tool's own summarising have other contexts, so they are passed over."""
    own = [(n, c) for n, c in enumerate(calls) if c.purpose in ("reply", "abandoned") and c.prompt]
    if not any(call.cache_read or call.cache_write for _, call in own):
        return []
    steps = {step.call: step for step in contents.steps}
    opening = own[0][1].prompt or 0
    breaks = []
    lives = cache_lives([call for _, call in own])
    for ((_, before), (number, call)), life in zip(pairwise(own), lives, strict=False):
        if not _is_break(before, call):
            continue
        step, idle, cached = steps.get(number), _gap(before, call), call.cache_read or 0
        # The opening may stay cached through other sessions, but no more outlives a pause.
        is_cold = cached <= max(opening, (before.prompt or 0) / 4)
        supported: dict[Cause, object] = {
            "compaction": step and step.after_compaction,
            "model": call.model and before.model and call.model != before.model,
            "idle": idle and idle > life and is_cold,
            "rewind": call.after_rewind,
            "tools": _differs(before, call, "tools_mark") or (step and step.tools_added),
            "system": _differs(before, call, "system_mark"),
            # Dropping it would leave the start of the prompt cached.
            "reasoning": step and step.reasoning_dropped and cached,
        }
        tokens = max(min(before.prompt or 0, call.prompt or 0) - cached, 0)
        breaks.append(
            Break(
                number,
                call.position,
                call.at,
                tokens,
                _extra_cost(call, tokens),
                next((cause for cause, holds in supported.items() if holds), "unexplained"),
                at_prompt=bool(step and step.after_prompt),
                idle_seconds=None if idle is None else round(idle.total_seconds()),
            )
        )
    return breaks


def cache_lives(calls: Sequence[Call]) -> Iterator[timedelta]:
    """How long the cache lasts after each call.

    A provider that bills for writes keeps them for the time that was paid for. Any other keeps
    them for five minutes or longer, so the longest pause that its cache survived here counts.
    """
    hits = (_gap(a, b) for a, b in pairwise(calls) if b.cache_read and not _is_break(a, b))
    is_billed = any(call.cache_write for call in calls)
    life = SHORT_LIFE if is_billed else max([SHORT_LIFE, *filter(None, hits)])
    for call in calls:
        if call.cache_write:
            life = LONG_LIFE if call.cache_write_1h else SHORT_LIFE
        yield life


def _is_break(before: Call, call: Call) -> bool:
    if call.cache_read is None or (prompt := before.prompt) is None:
        return False
    return prompt - call.cache_read > max(LEAST_TOKENS, LEAST_SHARE * prompt)


def _gap(before: Call, call: Call) -> timedelta | None:
    return max(call.at - before.at, timedelta()) if call.at and before.at else None


def _differs(before: Call, call: Call, mark: str) -> bool:
    was, now = getattr(before.preamble, mark, None), getattr(call.preamble, mark, None)
    return was is not None and now is not None and was != now


def _extra_cost(call: Call, tokens: int) -> float | None:
    bill, uncached = bill_of(call), (call.prompt or 0) - (call.cache_read or 0)
    if bill is None or not uncached:
        return None if bill is None else 0.0
    return tokens * (bill.uncached / uncached - bill.read_rate)
