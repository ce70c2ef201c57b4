"""OpenAI's Responses protocol, and the way back to Chat Completions for servers without it."""

import json
from dataclasses import replace

import pytest

from compaction.context.messages import ToolCall, assistant, tool_result, user
from compaction.context.model import Notice, Request, Waiting
from explorer.providers import open_model
from explorer.providers.catalog import PROVIDERS
from fanout import DEFAULT_PROBES, run_fanout
from tests.support.fake_protocols import ENCRYPTED
from tests.support.fake_provider import Answer
from tests.support.model_calls import QUESTION, TOOLS, ask, delta, failure_of, sse, texts

GPT = "openai/gpt-6-astra"
CALL = ToolCall("call_1", "calculator", "{}")
THOUGHTFUL_CALL = Answer("Wait.", reasoning="Use it.", tool_calls=[("calculator", {})])


def done(**item):
    return {"type": "response.output_item.done", "item": item}


def said(id, text, **fields):
    return done(type="message", id=id, content=[{"type": "output_text", "text": text}], **fields)


def ending(status="completed", **response):
    return {"type": f"response.{status}", "response": {"status": status, **response}}


def protocols(provider):
    return ["responses" if "input" in body else "chat" for body in provider.requests]


async def after_a_call(provider, edit=lambda step: step, then=GPT):
    provider.queue(THOUGHTFUL_CALL)
    step = edit((await ask(GPT, tools=TOOLS)).message)
    await ask(then, [*QUESTION, step, tool_result(step.tool_calls[0], "42")], tools=TOOLS)
    return provider.requests[-1]["input"][2:]


def test_a_request_is_stateless_and_keeps_its_tools():
    request = Request(QUESTION, TOOLS, max_tokens=1, schema={"type": "object"})
    body = open_model(GPT, session_key="run-1").body(request)
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert (body["prompt_cache_key"], body["max_output_tokens"]) == ("run-1", 16)
    assert (body["tools"][0]["name"], body["tools"][0]["strict"]) == ("calculator", False)
    assert body["text"]["format"]["schema"] == {"type": "object"}
    assert body["reasoning"] == {"summary": "auto"}


@pytest.mark.parametrize("id", ["openai", "openai-nothink"])
def test_a_model_that_never_reasons_is_sent_nothing_about_it(id):
    assert "reasoning" not in json.dumps(open_model(f"{id}/gpt-4o").body(Request(QUESTION)))


async def test_encrypted_reasoning_goes_back_before_what_it_led_to(provider):
    thought, text, call, result = await after_a_call(provider)
    assert (thought["encrypted_content"], thought["id"][:3]) == (ENCRYPTED, "rs_")
    assert (text["content"][0]["text"], text["id"][:4]) == ("Wait.", "msg_")
    assert (call["call_id"], call["id"][:3]) == (result["call_id"], "fc_")


@pytest.mark.parametrize(
    "change", [{"edit": lambda step: replace(step, text="Cut")}, {"then": "openai/gpt-6-sol"}]
)
async def test_an_edited_or_foreign_reply_goes_back_without_reasoning_or_ids(provider, change):
    items = await after_a_call(provider, **change)
    assert [item["type"] for item in items] == ["message", "function_call", "function_call_output"]
    assert not any("id" in item for item in items)


async def test_reasoning_that_another_account_cannot_read_is_left_out(provider):
    refusal = Answer(status=400, error="The encrypted content for item rs_1 could not be verified.")
    provider.script = lambda body: refusal if ENCRYPTED in json.dumps(body) else "Fine."
    items = await after_a_call(provider)
    assert len(items) == 3
    assert not any("id" in item for item in items)


async def test_each_message_of_a_reply_keeps_its_phase(provider):
    first, second = said("a", "Looking.", phase="commentary"), said("b", "42", phase="final_answer")
    provider.queue(sse(first, second, ending()))
    answer = (await ask(GPT)).message
    assert answer.text == "Looking.\n\n42"
    items = open_model(GPT).body(Request((*QUESTION, answer)))["input"][2:]
    assert [(item["phase"], item["content"][0]["text"]) for item in items] == [
        ("commentary", "Looking."),
        ("final_answer", "42"),
    ]


async def test_cached_written_and_reasoning_tokens_are_reported(provider):
    counts = {"prompt": 2000, "cached": 1500, "cache_write": 400, "output": 90, "reasoning": 70}
    provider.queue(Answer("Yes.", usage=counts))
    usage = (await ask(GPT)).usage
    assert {name: getattr(usage, name) for name in counts} == counts
    assert usage.cost_usd > 0


async def test_an_annotation_repeats_the_answers_request(provider):
    provider.queue(Answer("Forty-two.", reasoning="Six sevens."))
    model = open_model(GPT, session_key="run-1")
    answer = (await ask(model, tools=TOOLS)).message
    await run_fanout((*QUESTION, answer), model, DEFAULT_PROBES[:1], tools=TOOLS)
    asked, probe = provider.requests
    assert probe.pop("max_output_tokens")
    assert probe | {"input": probe["input"][:2]} == asked
    assert [item["type"] for item in probe["input"][2:]] == ["reasoning", "message", "message"]


@pytest.mark.parametrize(
    ("name", "history", "marked"),
    [
        ("gpt-5.6-sol", [assistant("42")], [QUESTION[1].text]),
        ("gpt-6-sol", [assistant("", CALL), tool_result(CALL, "42"), assistant("So.")], ["42"]),
        ("gpt-5.5", [assistant("42")], []),
    ],
)
def test_a_breakpoint_ends_the_last_shared_user_or_tool_message(name, history, marked):
    request = Request((*QUESTION, *history, user("Title?")), TOOLS, reusable=2 + len(history))
    items = open_model(f"openai/{name}").body(request)["input"]
    parts = [part for item in items for part in item.get("content") or item.get("output", ())]
    assert [part["text"] for part in parts if "prompt_cache_breakpoint" in part] == marked


async def test_a_model_that_refuses_no_thinking_gets_little(provider):
    refusal = "Unsupported value: 'none' is not supported with the 'gpt-6-astra' model."
    provider.queue(Answer(status=400, error=refusal))
    events = []
    await ask("openai-nothink/gpt-6-astra", events=events, tools=TOOLS)
    assert [body["reasoning"]["effort"] for body in provider.requests] == ["none", "low"]
    assert "tools" in provider.requests[1]
    assert "set to low" in texts(events, Notice)[0]


async def test_an_account_that_may_not_see_summaries_still_gets_answers(provider):
    refusal = "Your organization must be verified to generate reasoning summaries."
    provider.queue(Answer(status=400, error=refusal))
    await ask(GPT)
    assert [("reasoning" in b, "include" in b) for b in provider.requests] == [
        (True, True),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"type": "error", "code": "context_length_exceeded", "message": "Too long."}, "overflow"),
        (ending("failed", error={"code": "insufficient_quota", "message": "None left."}), "credit"),
        (ending("incomplete", incomplete_details={"reason": "content_filter"}), "request"),
    ],
)
async def test_a_failure_inside_the_stream_is_named(provider, event, kind):
    provider.queue(sse({"type": "response.output_text.delta", "delta": "It"}, event))
    assert ((await failure_of(GPT)).kind, len(provider.requests)) == (kind, 1)


@pytest.mark.parametrize(
    "refusal",
    [
        Answer(status=404, error="Not Found"),
        Answer(status=404, error={"error": {"message": "Not Found", "type": "not_found_error"}}),
        Answer(status=404, error="The model m is not served through the Responses API"),
        Answer(status=400, error="messages: field required"),
        Answer(status=403, error="Forbidden"),
        Answer(status=500, error="not implemented"),
        Answer(status=501),
        Answer(raw=[b'{"error": "Unexpected endpoint or method."}']),
        Answer(raw=[b"<html>"], headers={"Content-Type": "text/html"}),
        Answer(raw=[]),
        sse(delta("stop", content="Chat, whatever the route.")),
    ],
)
async def test_a_server_without_the_route_is_spoken_to_in_chat_completions(provider, refusal):
    provider.script = lambda body: refusal if "input" in body else "Hello."
    model = open_model("openai/m")
    assert (await ask(model)).message.text == "Hello."
    provider.requests.clear()
    events = []
    await ask("openai/m", events=events)
    assert provider.requests == [model.body(Request(QUESTION))]
    assert (protocols(provider), texts(events, Waiting)) == (["chat"], [])


async def test_an_outage_does_not_end_the_use_of_responses(provider):
    provider.script = lambda body: Answer(status=503)
    await failure_of(GPT)
    provider.reset()
    await ask(GPT)
    provider.queue(Answer(status=404, error="Not Found"))
    await failure_of(GPT)
    assert protocols(provider) == ["responses", "responses"]


async def test_openai_itself_is_left_only_when_it_names_the_protocol(provider, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], base_url=provider.url))
    provider.queue(Answer(status=400, error="Invalid prompt"))
    await failure_of(GPT)
    provider.queue(Answer(status=401, error="Missing scopes: api.responses.write. Check the key."))
    await ask(GPT)
    assert protocols(provider) == ["responses", "responses", "chat"]


async def test_a_history_stored_under_chat_completions_carries_on(provider):
    replay = json.dumps({"by": GPT, "reasoning_field": "reasoning_content"})
    step = replace(assistant("Wait.", CALL), reasoning="Use it.", replay=replay)
    await ask(GPT, [*QUESTION, step, tool_result(CALL, "42")], tools=TOOLS)
    kinds = [item["type"] for item in provider.requests[0]["input"][2:]]
    assert kinds == ["message", "function_call", "function_call_output"]


async def test_think_tags_that_a_compatible_server_leaves_in_are_reasoning(provider):
    provider.queue(Answer(["<think>Six ", "sevens.</think>", "42"]))
    message = (await ask("openai/m")).message
    assert (message.reasoning, message.text) == ("Six sevens.", "42")


async def test_a_server_that_ignores_stream_still_answers(provider):
    whole = {"object": "response", "status": "completed", "output": [said("a", "42")["item"]]}
    provider.queue(Answer(raw=[json.dumps(whole).encode()]))
    assert ((await ask("openai/m")).message.text, protocols(provider)) == ("42", ["responses"])


async def test_a_schema_goes_by_responses_only_to_openais_own_models(provider):
    for name in (GPT, "openai/qwen3"):
        await ask(name, schema={"type": "object"})
    assert protocols(provider) == ["responses", "chat"]


async def test_a_reply_that_fills_its_cap_is_cut_off_whatever_its_status(provider):
    provider.script = lambda body: Answer("It is", usage={"output": 16})
    assert [(await ask(GPT, max_tokens=cap)).cut_off for cap in (16, 17)] == [True, False]
