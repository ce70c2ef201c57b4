import json
import re

import pytest

from compaction import (
    CompactionError,
    ModelError,
    Options,
    Reply,
    Sizer,
    ToolCall,
    ToolSpec,
    Usage,
    assistant,
    compact,
)
from compaction.result import Record
from tests.support.conversations import agent_session, chat
from tests.support.scripted_model import ScriptedModel

SUMMARIES = ["through-line-and-facts", "through-line-warm", "summary-and-ledger", "learnings"]
TOOLS = (ToolSpec("read", "Read a file.", {"type": "object"}),)


def sent(model):
    return "\n".join(message.text for request in model.requests for message in request.messages)


async def test_the_rebuilt_prompt_shows_calls_and_results_and_reports_usage():
    usage = Usage(prompt=900, output=9, cost_usd=0.25)
    model = ScriptedModel(Reply(assistant("Fixed it."), usage))
    result = await compact(agent_session(2), "through-line-and-facts", model=model, tools=TOOLS)
    assert "path: shop/part_1.py" in sent(model)
    assert "def load_part_1()" in sent(model)
    assert [(request.reusable, request.tools) for request in model.requests] == [(0, ())]
    assert (result.text, result.usage) == ("Fixed it.", usage)
    assert result.fates == ("kept", *["summarised"] * 6)


async def test_the_rebuilt_prompt_holds_only_what_will_be_replaced():
    model = ScriptedModel()
    options = Options(checkpoint=3, keep_turns=1)
    await compact(chat(3), "through-line-and-facts", model=model, options=options)
    assert [f"Answer {turn}" in sent(model) for turn in range(3)] == [False, True, False]


@pytest.mark.parametrize("strategy", ["through-line-warm", "summary-and-ledger"])
async def test_a_warm_request_is_the_whole_input_and_one_question(strategy):
    messages, model = chat(4), ScriptedModel()
    options = Options(keep_turns=1, checkpoint=3)
    await compact(messages, strategy, model=model, tools=TOOLS, options=options)
    (request,) = model.requests
    assert list(request.messages[:-1]) == messages
    assert (request.tools, request.reusable) == (TOOLS, len(messages))
    assert 'starts "Question 1' in request.messages[-1].text
    assert "the last 1 exchange" in request.messages[-1].text


async def test_a_tool_call_is_answered_by_asking_again_without_tools():
    call = Reply(assistant("", ToolCall("1", "read")), Usage(prompt=10, output=1))
    model = ScriptedModel([call, Reply(assistant("Short."), Usage(prompt=7, output=2))])
    result = await compact(chat(3), "through-line-warm", model=model, tools=TOOLS)
    assert [request.tools for request in model.requests] == [TOOLS, ()]
    assert (result.text, result.usage) == ("Short.", Usage(prompt=17, output=3))


@pytest.mark.parametrize("strategy", SUMMARIES)
@pytest.mark.parametrize(("text", "fault"), [(" \n", "empty"), ("It began", "cut off")])
async def test_an_unusable_summary_is_an_error_that_tells_its_cost(strategy, text, fault):
    model = ScriptedModel(Reply(assistant(text), Usage(output=5), cut_off=fault == "cut off"))
    with pytest.raises(CompactionError, match=fault) as raised:
        await compact(chat(3), strategy, model=model)
    assert raised.value.usage.output == 5 * len(model.requests)


@pytest.mark.parametrize("strategy", SUMMARIES)
async def test_a_missing_model_and_a_failing_one(strategy):
    with pytest.raises(CompactionError, match="needs a model"):
        await compact(chat(3), strategy)
    with pytest.raises(ModelError, match="Bad key"):
        await compact(chat(3), strategy, model=ScriptedModel(ModelError("Bad key.", "auth")))


@pytest.mark.parametrize("strategy", SUMMARIES)
async def test_focus_and_instruction_reach_the_model_the_same_way_every_time(strategy):
    model, options = ScriptedModel(), Options(focus="the {budget}", instruction="Write a haiku.")
    for _ in range(2):
        await compact(chat(3), strategy, model=model, options=options)
    assert model.requests[0] == model.requests[1]
    assert "the {budget}" in sent(model)
    assert "Write a haiku." in sent(model)


async def test_a_summary_that_saves_nothing_says_so():
    result = await compact(chat(1), "through-line-warm", model=ScriptedModel("Long. " * 200))
    assert result.notes[0].startswith("No smaller than what it replaces")


@pytest.mark.parametrize("strategy", SUMMARIES)
@pytest.mark.parametrize("window", [2048, None], ids=["told", "found by overflowing"])
async def test_a_history_beyond_the_window_is_read_whole_in_parts(strategy, window):
    read = []

    def reply(request):
        if Sizer().total(request.messages) > 2048:
            return ModelError("Too long.", "overflow")
        read.append(request.messages[-1].text)
        return '{"summary": "A part."}'

    model = ScriptedModel(reply, window=window)
    result = await compact(chat(100), strategy, model=model)
    assert all(f"Answer {turn}:" in "".join(read) for turn in range(100))
    assert f"Summarised in {len(read)} parts, to fit the window of test/scripted." in result.notes
    assert window is None or len(read) == len(model.requests)


async def test_summaries_of_parts_are_merged_until_they_fit():
    model = ScriptedModel("A sentence about this part. " * 15, window=2048)
    options = Options(budget=200)
    result = await compact(chat(300), "through-line-and-facts", model=model, options=options)
    assert result.tokens_after <= 200
    assert sum("parts" in note for note in result.notes) == 1


async def test_a_window_too_small_for_anything_fails_with_the_models_own_error():
    model = ScriptedModel(ModelError("Too long.", "overflow"))
    with pytest.raises(ModelError, match="Too long"):
        await compact(chat(100), "through-line-warm", model=model)
    assert len(model.requests) < 15


async def test_the_ledger_adds_only_what_the_summary_missed():
    model = ScriptedModel("We fixed shop/part_2.py.")
    result = await compact(agent_session(), "summary-and-ledger", model=model)
    assert result.text.count("shop/part_2.py") == 1
    assert "shop/part_3.py" in result.text


async def test_learnings_freeze_each_segment_and_add_only_new_records():
    first = {"summary": "We began.", "facts": ["Port 8443"], "open_loops": ["Ship it"]}
    second = {"summary": "We went on.", "facts": ["port 8443", "Owner Maria"], "mistakes": "Typo"}
    model = ScriptedModel([json.dumps(first), f"Here:\n```json\n{json.dumps(second)}\n```"])
    one = await compact(chat(3), "learnings", model=model)
    two = await compact([*one.messages, *chat(2, start=3)], "learnings", model=model)

    assert one.records == (Record("facts", "Port 8443"), Record("open_loops", "Ship it"))
    assert two.records == (Record("facts", "Owner Maria"), Record("mistakes", "Typo"))
    assert two.messages[:3] == one.messages
    assert "We began" not in sent(model)
    assert (await compact(two.messages, "learnings", model=model)).messages == two.messages


async def test_learnings_keep_a_reply_that_is_not_json_and_refuse_an_empty_one():
    result = await compact(chat(3), "learnings", model=ScriptedModel("We talked {a lot}."))
    assert (result.text, result.records) == ("We talked {a lot}.", ())
    with pytest.raises(CompactionError, match="empty"):
        await compact(chat(3), "learnings", model=ScriptedModel('{"summary": "", "facts": []}'))


@pytest.mark.parametrize("strategy", SUMMARIES)
async def test_agent_work_is_asked_about_decisions_at_a_length_that_follows_the_budget(strategy):
    async def question(messages, budget):
        model = ScriptedModel('{"summary": "Fine."}')
        await compact(messages, strategy, model=model, options=Options(budget=budget))
        return model.requests[0].messages[-1].text.rpartition("</conversation>")[2]

    short, long = [await question(agent_session(40), budget) for budget in (1000, 4000)]
    assert "tried and failed" in short
    assert "tried and failed" not in await question(chat(40), 1000)
    words = [int(re.search(r"(\d+) words", text)[1]) for text in (short, long)]
    assert 3 * words[0] < words[1] < 4000 * 0.75
