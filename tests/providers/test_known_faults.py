"""Sixteen faults that other clients of these servers have met, each as it looks on the wire."""

import json

import pytest

from compaction.context.messages import Message, ToolCall, assistant, system, tool_result, user
from compaction.context.model import Notice, Request, TextDelta, Waiting
from explorer.providers import open_model
from fanout import DEFAULT_PROBES, run_fanout
from tests.support.fake_provider import Answer
from tests.support.model_calls import QUESTION, TOOLS, ask, delta, failure_of, sse, texts

ANSWERED = (*QUESTION, assistant("Forty-two."))
ANNOTATIONS = [probe for probe in DEFAULT_PROBES if probe.kind == "annotation"]


async def test_01_an_unreported_cache_hit_is_not_a_miss(provider, monkeypatch):
    monkeypatch.setenv("LMSTUDIO_BASE_URL", provider.url)
    provider.script = lambda body: Answer("Yes.", usage={"cached": None})
    usage = (await ask("lmstudio/scripted")).usage
    assert usage.prompt
    assert "cachedTokens" not in usage.to_json()


async def test_02_a_slot_server_gets_probes_one_at_a_time(provider, monkeypatch):
    monkeypatch.setenv("LLAMACPP_BASE_URL", provider.url)
    ending = {**delta("stop"), "timings": {"cache_n": 90, "prompt_n": 10, "prompt_ms": 4.5}}
    provider.script = lambda body: Answer(raw=[0.01, *sse(delta(content="Hi"), ending).raw])
    results = await run_fanout(ANSWERED, open_model("llamacpp/scripted"), ANNOTATIONS)
    assert provider.most_active == 1
    assert {(r.usage.prompt, r.usage.cached, r.usage.prompt_ms) for r in results} == {
        (100, 90, 4.5)
    }


async def test_03_a_prefix_shorter_than_a_cache_block_is_still_shared(provider):
    provider.script = lambda body: Answer("Hi", usage={"prompt": 480, "cached": 0})
    [result] = await run_fanout(ANSWERED, open_model("vllm/scripted"), ANNOTATIONS[:1])
    assert (result.shared_prefix, result.usage.cached) == (True, 0)
    assert "short" in result.miss_cause


@pytest.mark.parametrize(
    ("name", "cause"), [("claude-haiku-4-5", "too-short"), ("claude-sonnet-4-5", "evicted")]
)
async def test_03_the_shortest_cached_prefix_depends_on_the_model(provider, name, cause):
    provider.queue(Answer("Hi", usage={"prompt": 3000, "cached": 0}))
    history, model = [user("word " * 2400), assistant("Yes.")], open_model(f"anthropic/{name}")
    [result] = await run_fanout(history, model, ANNOTATIONS[:1], answered_by=model.ref)
    assert result.miss_cause == cause


async def test_04_anthropic_counts_are_replaced_not_summed(provider):
    provider.queue(Answer("Hi", usage={"prompt": 1000, "cached": 700, "cache_write": 290}))
    usage = (await ask("anthropic/scripted")).usage
    assert (usage.prompt, usage.cached, usage.cache_write) == (1000, 700, 290)


async def test_05_a_partial_hit_after_a_tool_turn_keeps_its_counts(provider):
    call = ToolCall("1", "calculator", "{}")
    history = [*QUESTION, assistant("", call), tool_result(call, "42"), assistant("Forty-two.")]
    provider.queue(Answer("Hi", usage={"prompt": 2000, "cached": 1200}))
    [result] = await run_fanout(history, open_model("vllm/scripted"), ANNOTATIONS[:1], tools=TOOLS)
    assert (result.shared_prefix, result.cache_state, result.cached_share) == (True, "hit", 0.6)
    assert result.usage.evaluated == 800


async def test_06_ollama_is_told_never_to_truncate(provider):
    provider.queue(Answer(status=400, error="the input length exceeds the context length"))
    error = await failure_of("ollama/scripted")
    assert (provider.requests[0]["truncate"], provider.requests[0]["shift"]) == (False, False)
    assert error.kind == "overflow"


async def test_07_ollama_gets_one_window_for_every_request(provider, monkeypatch):
    provider.window = 262144
    window = await open_model("ollama/scripted").window()
    await ask("ollama/scripted")
    monkeypatch.setenv("CONTEXT_EXPLORER_WINDOW", "2048")
    model = open_model("ollama/scripted", window=window)
    await ask(model, [user("long " * 5000)])
    await run_fanout(ANSWERED, model)
    assert {body["options"]["num_ctx"] for body in provider.requests} == {32768}
    assert await open_model("ollama/scripted").window() == 2048


async def test_08_a_summary_and_a_question_make_one_user_turn(provider):
    await ask("vllm/scripted", [system("Rules."), user("Summary."), user("Question?")])
    assert provider.requests[0]["messages"] == [
        {"role": "system", "content": "Rules."},
        {"role": "user", "content": "Summary.\n\nQuestion?"},
    ]


async def test_09_a_second_system_message_does_not_displace_the_first(provider):
    await ask("google/scripted", [system("Open with A."), user("Hi"), system("Close with Z.")])
    [body] = provider.requests
    assert body["systemInstruction"] == {"parts": [{"text": "Open with A.\n\nClose with Z."}]}
    assert [turn["role"] for turn in body["contents"]] == ["user"]


async def test_10_a_result_without_its_call_is_sent_as_text(provider):
    orphan = tool_result(ToolCall("gone", "calculator"), "42")
    await ask("anthropic/scripted", [orphan, assistant("42."), user("Sure?")], tools=TOOLS)
    first = provider.requests[0]["messages"][0]
    assert first["content"] == [{"type": "text", "text": "[calculator returned]\n42"}]


async def test_11_a_line_separator_survives(provider):
    provider.queue(sse(delta("stop", content="a\u2028b\u2029c\u0085d"), "[DONE]"))
    assert (await ask("vllm/scripted")).message.text == "a\u2028b\u2029c\u0085d"


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        (b'event: error\ndata: {"error":{"message":"Context length exceeded"}}\n\n', "overflow"),
        (b'{"error": "n_keep is greater than the context length"}', "overflow"),
        (b"data: [DONE]\n\n", "empty"),
        (b"", "empty"),
    ],
)
async def test_12_an_overflow_inside_a_200_is_an_error(provider, monkeypatch, raw, kind):
    monkeypatch.setenv("LMSTUDIO_BASE_URL", provider.url)
    provider.queue(Answer(raw=[raw]))
    error = await failure_of("lmstudio/scripted")
    assert error.kind == kind
    assert "baseline" in str(error)


async def test_13_an_error_after_half_a_tool_call_fails_the_call(provider):
    half = delta(tool_calls=[{"index": 0, "function": {"name": "calculator", "arguments": '{"e'}}])
    provider.queue(sse(half, {**delta("error"), "error": {"message": "upstream died"}}, "[DONE]"))
    assert "upstream died" in str(await failure_of("openrouter/scripted", tools=TOOLS))
    assert len(provider.requests) == 1


async def test_14_unnumbered_calls_are_assembled_and_their_signature_replayed(provider):
    signature = {"google": {"thought_signature": "signed"}}
    provider.queue(
        sse(
            delta(tool_calls=[{"id": "", "function": {"name": "calculator", "arguments": "{"}}]),
            delta(tool_calls=[{"function": {"arguments": '"expression":"1"}'}}]),
            delta(tool_calls=[{"extra_content": signature}]),
            delta("stop", tool_calls=[{"function": {"name": "calculator", "arguments": "{}"}}]),
        )
    )
    step = (await ask("vllm/scripted", tools=TOOLS)).message
    assert [call.input for call in step.tool_calls] == [{"expression": "1"}, {}]
    results = [tool_result(call, "1") for call in step.tool_calls]
    await ask("vllm/scripted", [*QUESTION, step, *results], tools=TOOLS)
    sent = provider.requests[1]["messages"][2]["tool_calls"]
    assert [call.get("extra_content") for call in sent] == [signature, None]


async def test_15_geminis_retry_delay_is_honoured(provider):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34.4s"}]
    error = {"error": {"code": 429, "message": "You exceeded your quota", "details": details}}
    provider.queue(Answer(status=429, error=error, headers={}))
    events = open_model("google/scripted").stream(Request(QUESTION))
    waiting = await anext(events)
    await events.aclose()
    assert isinstance(waiting, Waiting)
    assert "in 34.4 s" in waiting.text


async def test_16_tools_that_need_thinking_off_get_it_for_probes_too(provider):
    complaint = (
        "Function tools with reasoning_effort are not supported for gpt-5.6 in "
        "/v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'."
    )
    provider.routes["/v1/responses"] = Answer(status=404)
    provider.script = lambda body: (
        "Fine." if body.get("reasoning_effort") == "none" else Answer(status=400, error=complaint)
    )
    events = []
    await ask("openai/gpt-5.6", events=events, tools=TOOLS)
    await ask("openai/gpt-5.6", [*ANSWERED, Message("user", "Title?")], tools=TOOLS)
    assert len(provider.requests) == 3
    assert all("calculator" in json.dumps(body) for body in provider.requests)
    assert (len(texts(events, Notice)), texts(events, TextDelta)) == (1, ["Fine."])
