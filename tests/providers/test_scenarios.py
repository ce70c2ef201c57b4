"""The same behaviour from all five protocols, over real sockets."""

import asyncio
import json
import threading
from contextlib import aclosing
from dataclasses import replace

import pytest

from compaction.context.messages import tool_result, user
from compaction.context.model import Notice, ReasoningDelta, Request, TextDelta, Waiting
from explorer.providers import open_model
from tests.support.fake_provider import Answer
from tests.support.model_calls import KEY, QUESTION, TOOLS, ask, eventually, failure_of, texts


async def test_text_and_reasoning_stream_apart(any_model, provider):
    provider.queue(Answer(["Forty", "-two 四十二"], reasoning=["Six ", "sevens."]))
    events = []
    reply = await ask(any_model, events=events)
    assert texts(events, TextDelta) == ["Forty", "-two 四十二"]
    assert texts(events, ReasoningDelta) == ["Six ", "sevens."]
    assert (reply.message.text, reply.message.reasoning) == ("Forty-two 四十二", "Six sevens.")
    assert not reply.cut_off


async def test_body_is_what_is_sent(any_model, provider):
    await ask(any_model, tools=TOOLS, max_tokens=50)
    assert provider.requests == [any_model.body(Request(QUESTION, TOOLS, 50))]
    assert KEY not in json.dumps(provider.requests)


async def test_tool_loop(any_model, provider):
    calls = [("calculator", {"expression": "6*7"}), ("calculator", {"expression": "7*6"})]
    provider.queue(Answer("Working.", reasoning="Use it.", tool_calls=calls), "It is 42.")
    step = (await ask(any_model, tools=TOOLS)).message
    assert [(call.name, call.input) for call in step.tool_calls] == calls
    assert len({call.id for call in step.tool_calls}) == 2

    results = [tool_result(call, f"result-{n}") for n, call in enumerate(step.tool_calls)]
    reply = await ask(any_model, [*QUESTION, step, *results], tools=TOOLS)
    sent = json.dumps(provider.requests[1])
    assert reply.message.text == "It is 42."
    assert sent.index("6*7") < sent.index("result-0") < sent.index("result-1")
    assert all(sent.count(f'"{call.id}"') == 2 for call in step.tool_calls)


async def test_usage_is_normalised(any_model, provider):
    provider.queue(Answer("Yes.", usage={"prompt": 900, "cached": 800, "output": 30}))
    usage = (await ask(any_model)).usage
    assert (usage.prompt, usage.cached, usage.output) == (900, 800, 30)
    assert usage.cost_usd == (0.0 if any_model.ref.provider in ("vllm", "ollama") else None)


async def test_missing_usage_is_unknown(any_model, provider):
    provider.queue(Answer("Yes.", usage=False))
    usage = (await ask(any_model)).usage
    assert (usage.prompt, usage.cached, usage.output) == (None, None, None)


async def test_a_probe_finds_the_answers_prefix_cached(any_model, provider):
    answer = await ask(any_model, tools=TOOLS)
    probe = [*QUESTION, answer.message, user("Title?")]
    reply = await ask(any_model, probe, tools=TOOLS, max_tokens=20, reusable=3)
    assert reply.usage.cached >= answer.usage.prompt


async def test_the_window_is_known(any_model, provider):
    provider.window = 4096
    assert await any_model.window() == 4096


async def test_cut_off_is_reported(any_model, provider):
    provider.queue(Answer("It is", cut_off=True))
    assert (await ask(any_model, max_tokens=2)).cut_off


async def test_closing_the_stream_closes_the_request(any_model, provider):
    provider.queue(Answer(["First", threading.Event(), "never"]))
    async with aclosing(any_model.stream(Request(QUESTION))) as events:
        assert await anext(events) == TextDelta("First")
    await eventually(lambda: provider.closed_early)


async def test_cancelling_closes_the_request(any_model, provider):
    provider.queue(Answer(stall=True))
    task = asyncio.create_task(ask(any_model))
    await eventually(lambda: provider.active)
    task.cancel()
    await eventually(lambda: provider.closed_early)
    assert (await ask(any_model)).message.text


async def test_a_busy_server_is_retried_visibly(any_model, provider):
    provider.queue(Answer(status=429), Answer(status=503), Answer(error="overloaded"), "Done.")
    events = []
    await ask(any_model, events=events)
    assert [text.split(". ")[-1][:12] for text in texts(events, Waiting)] == [
        "Retry 1 of 3",
        "Retry 2 of 3",
        "Retry 3 of 3",
    ]
    assert texts(events, TextDelta) == ["Done."]


async def test_retries_are_bounded(any_model, provider):
    await ask(any_model)
    provider.script = lambda body: Answer(status=500, error="out of memory")
    error = await failure_of(any_model)
    assert (error.kind, error.usage, len(provider.requests)) == ("server", None, 1 + 4)
    assert "out of memory" in str(error)


@pytest.mark.parametrize(
    ("ending", "kind"), [({"cut": True}, "stream"), ({"error": "it broke"}, "server")]
)
async def test_streamed_text_is_never_repeated(any_model, provider, ending, kind):
    provider.queue(Answer(["Half"], **ending))
    events = []
    error = await failure_of(any_model, events=events)
    assert (error.kind, texts(events, TextDelta), len(provider.requests)) == (kind, ["Half"], 1)
    assert error.usage.output is None


async def test_a_stalled_stream_ends(any_model, provider, monkeypatch):
    monkeypatch.setattr("explorer.providers.attempt.number_setting", lambda *_: 0.2)
    provider.queue(Answer("Half", stall=True))
    assert "sent nothing for" in str(await failure_of(any_model))
    await eventually(lambda: provider.closed_early)


async def test_an_empty_answer_fails_unless_it_only_warms_the_cache(any_model, provider):
    provider.script = lambda body: Answer(" ")
    error = await failure_of(any_model)
    assert error.kind == "empty"
    assert error.usage.prompt
    assert (await ask(any_model, max_tokens=1)).usage.prompt


async def test_refused_tools_are_dropped_and_remembered(any_model, provider):
    provider.queue(Answer(status=400, error="scripted does not support tools"))
    events = []
    await ask(any_model, events=events, tools=TOOLS)
    await ask(open_model(any_model.ref), tools=TOOLS)
    assert ["tools" in body for body in provider.requests] == [True, False, False]
    assert "without them" in texts(events, Notice)[0]


async def test_a_refused_schema_is_dropped(any_model, provider):
    provider.queue(Answer(status=400, error="json_schema is not supported"))
    await ask(any_model, schema={"type": "object", "properties": {"topics": {"type": "string"}}})
    assert ["topics" in json.dumps(body) for body in provider.requests] == [True, False]


async def test_a_model_found_to_think_gets_room(any_model, provider):
    provider.queue(Answer(reasoning="Hmm", cut_off=True), Answer("Title", reasoning="Hmm"))
    events = []
    reply = await ask(any_model, events=events, max_tokens=20)
    first, second = (json.dumps(body) for body in provider.requests)
    assert second == first.replace(": 20", ": 8212") != first
    assert (reply.message.text, texts(events, ReasoningDelta)) == ("Title", ["Hmm"])
    assert reply.usage.prompt == 2 * reply.prompt_size
    assert "8212" in json.dumps(open_model(any_model.ref).body(Request(QUESTION, max_tokens=20)))


async def test_thinking_is_switched_off_where_it_can_be(any_model, provider):
    silent = open_model(any_model.ref, thinking=False)
    provider.routes["/v1beta/models/scripted"] = {"thinking": True}
    await any_model.window()
    usual, refusal = any_model.body(Request(QUESTION)), "Thinking cannot be changed for this model"
    provider.script = lambda body: "Fine." if body == usual else Answer(status=400, error=refusal)
    events = []
    await ask(silent, events=events)
    assert provider.requests[0] != provider.requests[-1] == usual
    assert "refused to switch thinking off, so it was left" in texts(events, Notice)[-1]


async def test_one_connection_serves_many_calls(any_model, provider):
    for _ in range(5):
        await ask(any_model)
    assert provider.connections == 1


async def test_a_lone_surrogate_is_sent(any_model, provider):
    await ask(any_model, [replace(QUESTION[1], text="bad \ud83d end")])
    assert r"bad \ufffd end" in json.dumps(provider.requests)
