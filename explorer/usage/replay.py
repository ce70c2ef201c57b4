"""What compacting would have saved, and when compacting now would pay back. Both are estimates.

The strategy really runs, on the session's own messages. The calls are then priced again with the
shorter prompts, supposing that the agent would have done just the same work.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from compaction import Compaction, CompactionError, Message, compact
from compaction.context.json_values import Json, known
from compaction.context.text import count
from compaction.context.validity import repair
from compaction.economics import payback
from compaction.registry import free_strategy_ids
from compaction.scorecard import Scorecard, score
from explorer.common.errors import Invalid
from explorer.common.figures import amount, percent, rough_dollars
from explorer.transcripts.beats import context_of
from explorer.transcripts.calls import Call
from explorer.transcripts.transcript import Entry
from explorer.usage.breaks import cache_lives
from explorer.usage.contents import Contents
from explorer.usage.sums import Sum

STRATEGY = "ledger"

_USUAL_THRESHOLD = 100_000
_LEAST_ROOM = 30_000
_LEAST_GROWTH = 0.25
"""Of the threshold, between two compactions: one that frees little is not tried at every call."""


@dataclass(frozen=True, slots=True)
class Replay:
    strategy: str
    threshold: int
    sizes: Sequence[int]
    """The prompt of each step, as it would have been."""
    cuts: Sequence[int]
    """The steps that it would have compacted before."""
    tokens_saved: int
    cost: float | None
    """Of the replayed calls, as they really were."""
    usd_saved: float | None
    """After paying for the cache writes that the compactions cause. It may be negative."""
    scorecard: Scorecard | None
    """Of the last compaction, against all that the session really held at that point."""

    @property
    def text(self) -> str:
        plan = f"Compacting with {self.strategy} at {self.threshold:,} tokens"
        if not self.cuts:
            return f"{plan} would have changed nothing."
        text = f"{plan} would have made {count(len(self.cuts), 'compaction')}"
        fewer = f"{amount(self.tokens_saved)} fewer tokens"
        if not self.usd_saved or not self.cost:
            return f"{text} and sent about {fewer}."
        usd, share = rough_dollars(abs(self.usd_saved)), percent(abs(self.usd_saved) / self.cost)
        outcome = f"saved about {usd}" if self.usd_saved > 0 else f"cost about {usd} more"
        return f"{text}, sent {fewer} and {outcome} ({share})."

    def to_json(self) -> Json:
        return known(
            strategy=self.strategy,
            threshold=self.threshold,
            compactions=len(self.cuts),
            savedTokensEstimate=self.tokens_saved,
            savedUsdEstimate=self.usd_saved,
            scorecard=self.scorecard and self.scorecard.to_json(),
        )


@dataclass(frozen=True, slots=True)
class Outlook:
    """Compacting the context as it is now."""

    tokens_before: int
    tokens_after: int
    calls: int | None
    """By which it has cost no more than carrying on with a warm cache. `None` without a price."""
    is_cold: bool
    """The cache has probably expired, so the next call reads everything afresh either way."""

    @property
    def text(self) -> str:
        if self.tokens_after >= self.tokens_before:
            return "Compacting now would not make the context smaller."
        sizes = f"from {self.tokens_before:,} to about {self.tokens_after:,} tokens"
        if self.calls is None:
            return f"Compacting now would take the context {sizes}."
        calls = count(self.calls, "call")
        if self.is_cold:
            return (
                f"Compacting now, {sizes}, pays back at once: the cache has probably expired. "
                f"With a warm cache it would take {calls}."
            )
        return f"Compacting now pays back in {calls}, and takes the context {sizes}."

    def to_json(self) -> Json:
        return known(
            tokensBefore=self.tokens_before,
            tokensAfterEstimate=self.tokens_after,
            paybackCallsEstimate=self.calls,
            cacheExpired=self.is_cold,
        )


def default_threshold(contents: Contents) -> int:
    """Half of the largest prompt, at most the usual one, and well above the first prompt."""
    sizes = [step.tokens for step in contents.steps]
    return round(max(min(max(sizes) // 2, _USUAL_THRESHOLD), sizes[0] + _LEAST_ROOM), -4)


async def replay(
    entries: Sequence[Entry],
    calls: Sequence[Call],
    contents: Contents,
    strategy: str = STRATEGY,
    threshold: int | None = None,
) -> Replay:
    """The tool's own compactions stay where they were, and each starts the replay afresh."""
    _check(strategy, contents)
    threshold = threshold or default_threshold(contents)
    sizes: list[int] = []
    cuts: list[int] = []
    costs: list[tuple[float | None, float | None]] = []
    last: tuple[int, Sequence[Message]] | None = None
    kept: Sequence[Message] = ()
    removed = floor = since = previous = fixed = 0
    opening = _fixed(contents, 0)
    for number, step in enumerate(contents.steps):
        if any(entry.replaces_context for entry in entries[previous : step.position]):
            kept, removed, floor, since = (), 0, 0, 0
        previous, size = step.position, min(max(step.tokens - removed, floor), step.tokens)
        is_cut = False
        if size > threshold and size - max(floor, opening) > _LEAST_GROWTH * threshold:
            held = repair([*kept, *context_of(entries[since : step.position])])
            result, fixed = await _compacted(held, strategy), _fixed(contents, number)
            floor = min(_size(result, contents, fixed), size) if result else size
            if is_cut := result is not None and floor < size:
                kept, since = result.messages if result else (), step.position
                size, removed, last = floor, step.tokens - floor, (since, kept)
                cuts.append(number)
        sizes.append(size)
        call = calls[step.call or 0]
        costs.append((call.cost_usd, _cost(call, size, fixed, is_cut=is_cut)))
    before, after = Sum.of(real for real, _ in costs).exact, Sum.of(new for _, new in costs).exact
    return Replay(
        strategy,
        threshold,
        sizes,
        cuts,
        tokens_saved=sum(step.tokens for step in contents.steps) - sum(sizes),
        cost=before,
        usd_saved=None if before is None or after is None else before - after,
        scorecard=score(context_of(entries[: last[0]]), last[1]) if last else None,
    )


async def outlook(
    entries: Sequence[Entry],
    calls: Sequence[Call],
    contents: Contents,
    now: datetime,
    strategy: str = STRATEGY,
) -> Outlook | None:
    """`None` if the tool has compacted since its last call, which leaves the size unknown."""
    _check(strategy, contents)
    step = contents.steps[-1]
    if any(entry.replaces_context for entry in entries[step.position :]):
        return None
    result = await _compacted(context_of(entries), strategy)
    fixed, call = _fixed(contents, len(contents.steps) - 1), calls[step.call or 0]
    after = min(_size(result, contents, fixed), step.tokens) if result else step.tokens
    rates = call.rates
    if rates and call.cache_write_1h and rates.cache_write_1h:
        rates = replace(rates, cache_write=rates.cache_write_1h)
    *_, life = cache_lives([calls[each.call or 0] for each in contents.steps])
    is_cold = call.at is not None and now - call.at > life
    return Outlook(step.tokens, after, payback(step.tokens, after, fixed, rates).turns, is_cold)


def _check(strategy: str, contents: Contents) -> None:
    if strategy not in (choices := free_strategy_ids()):
        raise Invalid(f"A replay takes a strategy that needs no model: {', '.join(choices)}.")
    if not contents.is_counted:
        raise Invalid("This session records no token counts, so its calls cannot be replayed.")


async def _compacted(messages: Sequence[Message], strategy: str) -> Compaction | None:
    try:
        return await compact([m for m in messages if m.role != "system"], strategy)
    except CompactionError:
        return None


def _fixed(contents: Contents, step: int) -> int:
    """What opens every request, and so outlives a compaction and stays in the cache."""
    now, first = contents.parts(step), contents.parts(0)
    resent = min(now["unrecorded"], first["unrecorded"]) + min(now["notices"], first["notices"])
    return resent + now["system"] + now["tools"] + now["instructions"]


def _size(result: Compaction, contents: Contents, fixed: int) -> int:
    return fixed + round(contents.scale * result.tokens_after)


def _cost(call: Call, size: int, fixed: int, *, is_cut: bool) -> float | None:
    """The call's cost with a shorter prompt. Where its cache really broke, it still does."""
    prompt, read = call.prompt or 0, call.cache_read or 0
    if size == prompt:
        return call.cost_usd
    cached = min(read, fixed, size)
    cached = cached if is_cut else max(cached, read - (prompt - size))
    rest = size - cached
    written = 0
    if call.cache_write:
        written = rest if is_cut else rest * call.cache_write // (prompt - read)
    listed = call._replace(recorded_cost=None)
    shorter = listed._replace(
        fresh_input=rest - written,
        cache_read=cached,
        cache_write_5m=0 if call.cache_write_1h else written,
        cache_write_1h=written if call.cache_write_1h else 0,
    ).cost_usd
    real, at_list = call.cost_usd, listed.cost_usd
    if real is None or at_list is None or shorter is None:
        return None
    return shorter * real / at_list if at_list else real
