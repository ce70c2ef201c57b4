"""A turn's fan-out: cards are saved, and then announced, as they land."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from django.db import DatabaseError

from compaction.context.json_values import Json
from compaction.context.model import ModelError
from explorer.common.threads import in_database
from explorer.runs.engine import turns
from explorer.runs.engine.jobs import RunJob
from explorer.runs.engine.unsaved import Unsaved
from explorer.runs.models import Card
from explorer.runs.store.setups import Setup, open_model
from fanout import ProbeResult, run_fanout
from fanout.rewarm import rewarm, was_evicted

GATHER_SECONDS = 0.03
"""Results that land so close together are saved in one transaction."""


async def run_cards(
    fanout: turns.Fanout,
    on_result: Callable[[ProbeResult], Awaitable[None] | None],
    dropped: list[Json],
) -> list[ProbeResult]:
    """Run these cards' probes. If it is cancelled, what they had used is added to `dropped`."""
    run, prefix = fanout.turn.run, fanout.prefix
    return await run_fanout(
        prefix.messages,
        open_model(run, run.fanout_ref),
        [card.pinned_probe for card in fanout.cards],
        on_result=on_result,
        tools=prefix.tools,
        answered_by=prefix.warm_on,
        schedule=Setup.of(run).schedule,
        sizer=fanout.turn.sizer,
        cold_ms_per_token=run.cold_ms_per_token,
        open_model=partial(open_model, run),
        on_dropped=lambda ref, usage: dropped.extend(turns.costs_of(ref, [usage])),
    )


async def fan_out(job: RunJob, fanout: turns.Fanout, *, ends_turn: bool) -> None:
    turn, prefix = fanout.turn, fanout.prefix
    cards = {card.probe_id: card for card in fanout.cards}
    probes = [card.probe for card in fanout.cards]
    job.publish(
        "fanout-start", probes=[{"id": p.id, "label": p.label, "kind": p.kind} for p in probes]
    )
    arrivals: asyncio.Queue[ProbeResult | None] = asyncio.Queue()
    dropped: list[Json] = []
    try:
        work = job.stoppable(run_cards(fanout, arrivals.put_nowait, dropped))
        work.add_done_callback(lambda _: arrivals.put_nowait(None))
        while not (work.done() and arrivals.empty()):
            gathered = [await arrivals.get()]
            await asyncio.wait([work], timeout=GATHER_SECONDS)
            gathered += [arrivals.get_nowait() for _ in range(arrivals.qsize())]
            if landed := [(cards[result.probe_id], result) for result in gathered if result]:
                try:
                    await in_database(turns.land, fanout, landed)
                except Exception:
                    for card, _ in landed:
                        card.status, card.result_json = Card.Status.PENDING, None
                    dropped.append({})  # What these and the later probes cost goes unrecorded.
                    raise
            for _, result in landed:
                job.publish("probe", result=result.to_json())
        results = [] if work.cancelled() else work.result()
        if (
            results
            and prefix.warm_on
            and was_evicted(model := open_model(turn.run, prefix.warm_on), results)
        ):
            job.publish("rewarm-start")
            with suppress(ModelError):  # The next answer then only reads its prompt cold.
                if cost := await job.unless_stopped(rewarm(model, prefix)):
                    await in_database(turns.add_overhead, job.run_id, turn.index, "re-warm", cost)
    finally:
        close = partial(turns.close, fanout, dropped, ends_turn=ends_turn)
        try:
            await in_database(close)
        except DatabaseError:
            Unsaved.hold(turn, close)
            raise
