import asyncio
from dataclasses import replace

import pytest

from compaction.context.messages import assistant, system, user
from compaction.context.model import ModelRef, Traits
from fanout import DEFAULT_PROBES, run_fanout
from fanout.admission import answering
from fanout.prefix import Prefix
from fanout.rewarm import rewarm, was_evicted
from tests.support.scripted_model import ScriptedModel

HISTORY = (system("Be brief."), user("Size a heat pump. " * 40), assistant("About 8 kW."))
ANNOTATIONS = DEFAULT_PROBES[:4]
ONE_SLOT = Traits(server="ollama", admission="serial", single_cache=True)


class Backend:
    """Notes how many calls were in flight as each one began."""

    def __init__(self, seconds=0.01):
        self.seconds = seconds
        self.in_flight = 0
        self.seen = []

    async def __call__(self, request):
        self.in_flight += 1
        self.seen.append(self.in_flight)
        try:
            await asyncio.sleep(self.seconds)
        finally:
            self.in_flight -= 1
        return "ok"


@pytest.mark.parametrize(
    ("admission", "warm", "schedule", "in_flight"),
    [
        ("serial", True, "auto", [1, 1, 1, 1]),
        ("leader", True, "auto", [1, 1, 2, 3]),
        ("parallel", False, "auto", [1, 1, 2, 3]),
        ("parallel", True, "auto", [1, 2, 3, 4]),
        ("serial", True, "parallel", [1, 2, 3, 4]),
        ("parallel", True, "serial", [1, 1, 1, 1]),
    ],
)
async def test_traits_and_the_schedule_admit_probes(admission, warm, schedule, in_flight):
    backend = Backend()
    model = ScriptedModel(backend, traits=Traits(admission=admission))
    answered_by = model.ref if warm else None
    await run_fanout(HISTORY, model, ANNOTATIONS, answered_by=answered_by, schedule=schedule)
    assert backend.seen == in_flight


async def test_runs_on_one_server_share_its_queue_and_rebuilt_probes_go_last():
    backend = Backend()
    model = ScriptedModel(backend, traits=ONE_SLOT)
    other = (*HISTORY, user("And for a flat?"), assistant("Less."))
    probes = DEFAULT_PROBES[::-1]
    await asyncio.gather(run_fanout(HISTORY, model, probes), run_fanout(other, model, probes))
    assert max(backend.seen) == 1
    assert [request.reusable for request in model.requests] == [3] * 4 + [5] * 4 + [0, 0]


async def test_time_in_the_queue_is_neither_latency_nor_a_timeout():
    model = ScriptedModel(Backend(), traits=ONE_SLOT)
    with answering(model):
        fanout = asyncio.create_task(run_fanout(HISTORY, model, ANNOTATIONS[:1], timeout=0.5))
        await asyncio.sleep(0.7)
    [result] = await fanout
    assert result.error is None
    assert result.queued_ms > 500 > result.latency_ms


async def test_an_answer_interrupts_another_runs_probe_which_then_starts_again():
    backend = Backend(seconds=60)
    model = ScriptedModel(backend, traits=ONE_SLOT)
    fanout = asyncio.create_task(run_fanout(HISTORY, model, ANNOTATIONS))
    await asyncio.sleep(0.02)
    with answering(model):
        await asyncio.sleep(0.02)
        assert (backend.in_flight, len(model.requests)) == (0, 1)
        backend.seconds = 0
    assert [result.text for result in await fanout] == ["ok"] * 4
    assert model.requests[1] == model.requests[0]


async def test_a_cancelled_fanout_frees_the_server():
    backend = Backend(seconds=60)
    model = ScriptedModel(backend, traits=ONE_SLOT)
    fanout = asyncio.create_task(run_fanout(HISTORY, model))
    await asyncio.sleep(0.02)
    fanout.cancel()
    await asyncio.wait([fanout])
    assert backend.in_flight == 0
    backend.seconds = 0
    assert not any(result.error for result in await run_fanout(HISTORY, model))


async def test_only_an_evicted_single_cache_is_warmed_again():
    model = ScriptedModel(traits=ONE_SLOT)
    results = await run_fanout(HISTORY, model)
    assert was_evicted(model, results)
    assert not was_evicted(model, results[:4])
    assert not was_evicted(ScriptedModel(), results)
    cost = await rewarm(model, Prefix(HISTORY))
    assert (model.requests[-1].messages[:-1], model.requests[-1].max_tokens) == (HISTORY, 1)
    assert cost["promptTokens"] > 0


async def test_a_probe_that_gave_way_to_a_long_answer_does_not_time_out():
    backend = Backend(seconds=60)
    model = ScriptedModel(backend, traits=ONE_SLOT)
    fanout = asyncio.create_task(run_fanout(HISTORY, model, ANNOTATIONS[:1], timeout=0.5))
    while not backend.in_flight:  # noqa: ASYNC110
        await asyncio.sleep(0)
    with answering(model):
        backend.seconds = 0
        await asyncio.sleep(0.7)
    [result] = await fanout
    assert (result.error, result.calls) == (None, 1)


async def test_a_probe_that_is_dropped_in_the_queue_used_nothing():
    backend, dropped = Backend(seconds=60), []
    model = ScriptedModel(backend, traits=ONE_SLOT)
    fanout = asyncio.create_task(
        run_fanout(HISTORY, model, ANNOTATIONS, on_dropped=lambda _, usage: dropped.append(usage))
    )
    while not backend.in_flight:  # noqa: ASYNC110
        await asyncio.sleep(0)
    fanout.cancel()
    await asyncio.wait([fanout])
    assert [usage.cost_usd for usage in dropped] == [None], "Only the first was sent."


async def test_a_probe_whose_model_cannot_be_opened_costs_nothing():
    probe = replace(ANNOTATIONS[0], model=ModelRef("nowhere", "none"))
    [result] = await run_fanout(HISTORY, ScriptedModel(), [probe])
    assert result.error
    assert (result.calls, result.usage.cost_usd) == (0, 0)
