"""A turn's fan-out: cards are saved, and then announced, as they land."""

import asyncio
from contextlib import suppress
from functools import partial

from compaction.context.json_values import Json
from compaction.context.model import Model, ModelError
from explorer.common.threads import in_database
from explorer.runs.engine import turns
from explorer.runs.engine.jobs import RunJob
from explorer.runs.store.setups import Setup, open_model
from explorer.tools import TOOL_SPECS
from fanout import ProbeResult, run_fanout
from fanout.prefix import Prefix
from fanout.rewarm import rewarm, was_evicted


async def fan_out(job: RunJob, fanout: turns.Fanout, *, ends_turn: bool) -> None:
    turn, run = fanout.turn, fanout.turn.run
    newest = not turn.is_seed and turn.context == run.context
    prefix = Prefix(
        fanout.context.messages,
        TOOL_SPECS if turn.with_tools else (),
        run.answer_ref if newest else None,
    )
    cards = {card.probe_id: card for card in fanout.cards}
    probes = [card.pinned_probe for card in fanout.cards]
    job.publish(
        "fanout-start", probes=[{"id": p.id, "label": p.label, "kind": p.kind} for p in probes]
    )
    arrivals: asyncio.Queue[ProbeResult | None] = asyncio.Queue()
    dropped: list[Json] = []
    try:
        model = open_model(run, run.fanout_ref)
        work = job.stoppable(
            run_fanout(
                prefix.messages,
                model,
                probes,
                on_result=arrivals.put_nowait,
                tools=prefix.tools,
                answered_by=prefix.warm_on,
                schedule=Setup.of(run).schedule,
                sizer=turn.sizer,
                cold_ms_per_token=run.cold_ms_per_token,
                open_model=partial(open_model, run),
                on_dropped=lambda ref, usage: dropped.extend(turns.costs_of(ref, [usage])),
            )
        )
        work.add_done_callback(lambda _: arrivals.put_nowait(None))
        while not (work.done() and arrivals.empty()):
            gathered = [await arrivals.get()]
            gathered += [arrivals.get_nowait() for _ in range(arrivals.qsize())]
            if landed := [(cards[result.probe_id], result) for result in gathered if result]:
                try:
                    await in_database(turns.land, fanout, landed)
                except Exception:
                    dropped.append({})  # What these and the later probes cost goes unrecorded.
                    raise
            for _, result in landed:
                job.publish("probe", result=result.to_json())
        if work.cancelled():
            return
        if newest and was_evicted(answerer := open_model(run, run.answer_ref), work.result()):
            await _rewarm(job, turn.index, answerer, prefix)
    finally:
        await in_database(turns.close, fanout, dropped, ends_turn=ends_turn)


async def _rewarm(job: RunJob, index: int, model: Model, prefix: Prefix) -> None:
    job.publish("rewarm-start")
    with suppress(ModelError):  # The next answer then only reads its prompt cold.
        if cost := await job.unless_stopped(rewarm(model, prefix)):
            await in_database(turns.add_overhead, job.run_id, index, "re-warm", cost)
