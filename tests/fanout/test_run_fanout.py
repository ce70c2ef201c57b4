import asyncio
from dataclasses import replace

import pytest

from compaction.context.messages import ToolCall, assistant, system, user
from compaction.context.model import ModelError, ModelRef, Reply, ToolSpec, Traits
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from fanout import DEFAULT_PROBES, WARM_PROBES, Probe, ProbeResult, run_fanout
from fanout.prefix import Prefix, digest
from fanout.replay import first_request
from tests.support.scripted_model import ScriptedModel

HISTORY = (system("Be brief."), user("Size a heat pump. " * 40), assistant("About 8 kW. " * 10))
TOOLS = (ToolSpec("calculator", "Does sums.", {"type": "object"}),)
ASK = Probe("ask", "Ask", question="What next?")


def reporting(**usage):
    return Reply(assistant("fine"), Usage(**usage))


async def test_annotations_extend_the_answers_request_exactly():
    model = ScriptedModel()
    await run_fanout(HISTORY, model, DEFAULT_PROBES[:4], tools=TOOLS)
    assert [r.messages[:-1] for r in model.requests] == [HISTORY] * 4
    assert [r.messages[-1] for r in model.requests] == [
        user(probe.question) for probe in DEFAULT_PROBES[:4]
    ]
    assert {(r.tools[0].name, r.reusable) for r in model.requests} == {("calculator", 3)}


@pytest.mark.parametrize(
    ("probes", "summary"), [(DEFAULT_PROBES, "rebuilt"), (WARM_PROBES, "unreported")]
)
async def test_sharing_is_read_from_the_request(probes, summary):
    results = await run_fanout(HISTORY, ScriptedModel(), probes, tools=TOOLS)
    assert [r.probe_id for r in results] == [probe.id for probe in probes]
    assert [r.cache_state for r in results] == ["unreported"] * 4 + [summary, "no-call"]
    assert [r.replacement is not None for r in results] == [False] * 4 + [True, True]
    assert results[4].usage.prompt > 0


async def test_a_tool_call_that_the_cap_cut_short_is_asked_again_too():
    model = ScriptedModel([ModelError("No answer.", "empty", Usage(prompt=5)), "Heat pumps"])
    [result] = await run_fanout(HISTORY, model, [ASK], tools=TOOLS)
    assert (result.text, result.calls, result.cache_state) == ("Heat pumps", 2, "rebuilt")


async def test_a_tool_call_is_asked_again_without_tools_and_reported_as_rebuilt():
    model = ScriptedModel([assistant("", ToolCall("1", "calculator")), "Insulate."])
    [result] = await run_fanout(HISTORY, model, [ASK], tools=TOOLS)
    assert (result.text, result.calls, result.cache_state) == ("Insulate.", 2, "rebuilt")
    assert result.usage.prompt == sum(Sizer().total(r.messages) for r in model.requests)


async def test_results_are_announced_as_they_land():
    quick_landed = asyncio.Event()

    async def slow(request):
        await quick_landed.wait()
        return "late"

    landed = []

    def on_result(result):
        landed.append(result.probe_id)
        quick_landed.set()

    probes = [replace(ASK, id="slow", model=ScriptedModel(slow, name="slow")), ASK]
    results = await run_fanout(HISTORY, ScriptedModel(), probes, on_result=on_result)
    assert landed == ["ask", "slow"]
    assert [(r.text, r.model.name) for r in results] == [("late", "slow"), ("ok", "scripted")]


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (replace(ASK, model=ScriptedModel(ModelError("No credit.", "credit"))), "No credit."),
        (replace(ASK, model=ScriptedModel(KeyError("bug"))), "KeyError"),
        (replace(ASK, model=ScriptedModel(lambda _: asyncio.Event().wait())), "within 0.2 s"),
        (replace(ASK, model=ModelRef("a", "b")), "open_model"),
        (Probe("x", "X", "baseline", strategy_id="gone"), "truncate"),
    ],
)
async def test_one_failure_takes_no_other_probe_down(broken, message):
    failed, fine = await run_fanout(HISTORY, ScriptedModel(), [broken, ASK], timeout=0.2)
    assert message in failed.error
    assert (failed.text, failed.replacement, fine.text, fine.error) == ("", None, "ok", None)


async def test_a_cut_off_summary_cannot_be_adopted_but_its_cost_counts():
    model = ScriptedModel(Reply(assistant("Half a"), Usage(prompt=90, cost_usd=0.5), cut_off=True))
    [result] = await run_fanout(HISTORY, model, DEFAULT_PROBES[4:5])
    assert result.error
    assert result.replacement is None
    assert result.usage.cost_usd == 0.5 * len(model.requests)


@pytest.mark.parametrize(
    ("cached", "traits", "answered_by", "schedule", "state", "cause"),
    [
        (200, Traits(), "scripted", "auto", "hit", None),
        (None, Traits(), "scripted", "auto", "unreported", None),
        (0, Traits(min_cached_tokens=528), "scripted", "auto", "missed", "too-short"),
        (3, Traits(), "larger", "auto", "missed", "other-model"),
        (3, Traits(admission="serial"), "scripted", "parallel", "missed", "slots"),
        (0, Traits(), None, "auto", "missed", "cold"),
        (0, Traits(), "scripted", "auto", "missed", "evicted"),
    ],
)
async def test_a_miss_names_its_likely_cause(cached, traits, answered_by, schedule, state, cause):
    model = ScriptedModel(reporting(prompt=240, cached=cached), traits=traits)
    warm_on = answered_by and ModelRef("test", answered_by)
    [result] = await run_fanout(HISTORY, model, [ASK], answered_by=warm_on, schedule=schedule)
    assert (result.cache_state, result.miss_cause) == (state, cause)
    assert result.to_json().get("cachedTokens") == cached
    assert ProbeResult.from_json(result.to_json()) == result


async def test_timings_give_an_estimate_and_never_a_count():
    model = ScriptedModel(reporting(prompt=200, prompt_ms=100))
    [result] = await run_fanout(HISTORY, model, [ASK], answered_by=model.ref, cold_ms_per_token=10)
    assert (result.cached_share_estimate, result.cached_share) == (0.95, None)


@pytest.mark.parametrize("probe", [*DEFAULT_PROBES[3:5], WARM_PROBES[4]], ids=lambda p: p.id)
async def test_a_request_can_be_derived_again_without_a_call(probe):
    model = ScriptedModel()
    [result] = await run_fanout(HISTORY, model, [probe], tools=TOOLS)
    derived = await first_request(probe, Prefix(HISTORY, TOOLS), model, Sizer())
    assert [derived] == model.requests
    assert digest(derived) == result.request_digest


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"id": "../x"}, "needs an id"),
        ({"id": "a", "question": 3}, "question must be text"),
        ({"id": "a", "model": "bare"}, "provider/model"),
        ({"id": "a", "strategyOptions": {"keep": 1}}, "keepTurns"),
    ],
)
def test_a_bad_probe_says_what_to_fix(data, message):
    with pytest.raises(ValueError, match=message):
        Probe.from_json(data)
