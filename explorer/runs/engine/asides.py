"""Baselines made beside a turn's own cards: for a comparison, an overflow, or automatic compaction.

They are Cards, so they can be inspected and adopted like any other, but the turn does not show
them and their calls are counted among its overheads.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet

from compaction import Options, get_strategy
from compaction.context.json_values import Json
from explorer.common.threads import in_database
from explorer.runs.engine import turns
from explorer.runs.engine.probes import run_cards
from explorer.runs.models import Card, Turn
from explorer.runs.store.cards import keep_last_good
from explorer.runs.store.contexts import Context
from explorer.runs.store.records import Comparison
from fanout import Probe, ProbeResult

Group = Literal["compare", "fit", "automatic"]

COMPARING = ("compare", "quiz", "try")
"""The purposes of the overheads that a comparison adds to its turn."""

_PURPOSES = {"compare": "compare", "automatic": "automatic compaction"}


def cards_of(turn: Turn, group: Group) -> list[Card]:
    return list(_every(turn, group).filter(superseded=False))


def written_for(turn: Turn, group: Group, budget: int) -> list[Card]:
    """The newest baseline that a model wrote at this budget, under each strategy."""
    cards = [card for card in _every(turn, group) if card.probe.options.budget == budget]
    return list({card.probe_id: card for card in cards if _is_written(card)}.values())


def clear(turn: Turn, group: Group) -> None:
    """Supersede a group's cards. Those go that no model wrote, and no switch or trial rests on."""
    trial = Comparison.from_json(turn.comparison).trial
    tried = {(attempt.key, attempt.budget) for attempt in trial.attempts} if trial else set()
    _every(turn, group).update(superseded=True)
    for card in _every(turn, group).filter(switches=None):
        if not _is_written(card) and (card.probe_id, card.probe.options.budget) not in tried:
            card.delete()


def _every(turn: Turn, group: Group) -> QuerySet[Card]:
    return turn.cards.filter(aside=True, probe_id__startswith=f"{group}:")


def _is_written(card: Card) -> bool:
    return bool(card.succeeded and card.result and card.result.calls)


async def count(turn: Turn, purpose: str, costs: Sequence[Json]) -> None:
    """Add to the run's cost, even while the caller is being stopped."""
    await asyncio.shield(in_database(turns.add_overhead, turn.run_id, turn.index, purpose, *costs))


async def make(
    turn: Turn,
    context: Context,
    group: Group,
    strategy_ids: Sequence[str],
    options: Options,
    on_landed: Callable[[], None] = lambda: None,
) -> list[Card]:
    """Run these strategies on the turn, and save each as it lands."""
    cards = {id_: _card(turn, group, id_, options) for id_ in strategy_ids}
    fanout = turns.Fanout(turn, context, list(cards.values()))
    dropped: list[Json] = []

    async def land(result: ProbeResult) -> None:
        await asyncio.shield(in_database(_save, cards[result.probe_id], fanout, group, result))
        on_landed()

    try:
        await run_cards(fanout, land, dropped)
    except asyncio.CancelledError:
        if dropped:
            await count(turn, _PURPOSES[group], dropped)
        raise
    return fanout.cards


def _card(turn: Turn, group: Group, strategy_id: str, options: Options) -> Card:
    probe = Probe(strategy_id, get_strategy(strategy_id).name, "baseline", "", strategy_id, options)
    return Card(
        turn=turn,
        order=0,
        aside=True,
        # No probe's own id has a colon.
        probe_id=f"{group}:{strategy_id}"[:64],
        probe_json=probe.to_json(),
        pinned_facts=turn.run.pinned_facts,
    )


@transaction.atomic
def _save(card: Card, fanout: turns.Fanout, group: Group, result: ProbeResult) -> None:
    turn = card.turn
    turn.cards.filter(probe_id=card.probe_id).update(superseded=True)
    fanout.fill(card, result)
    card.save()
    keep_last_good(card)
    turn.run.touch()
    if result.calls:
        costs = turns.costs_of(result.model, [result.usage], result.latency_ms)
        costs += turns.finished_calls(result)
        turns.add_overhead(turn.run_id, turn.index, _PURPOSES[group], *costs)
