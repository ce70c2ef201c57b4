"""What each provider needs in a request: markers, session keys, switches and replays."""

import json
from dataclasses import replace

import pytest

from compaction.context.messages import ToolCall, assistant, tool_result, user
from compaction.context.model import Notice, Request
from explorer.providers import open_model
from explorer.providers.catalog import PROVIDERS
from tests.support.fake_protocols import SIGNATURE
from tests.support.fake_provider import Answer
from tests.support.model_calls import KEY, QUESTION, TOOLS, ask, delta, sse, texts

PROBE = Request((*QUESTION, assistant("Forty-two."), user("Title?")), reusable=3)
THOUGHTFUL_CALL = Answer("Wait.", reasoning="Use it.", tool_calls=[("calculator", {})] * 2)


def marked(name, request, marker):
    parts = (m["content"][-1] for m in open_model(name).body(request)["messages"])
    return [part["text"] for part in parts if isinstance(part, dict) and marker in part]


@pytest.mark.parametrize("name", ["anthropic/claude", "openrouter/anthropic/claude"])
def test_the_marker_ends_the_shared_prefix(name):
    assert marked(name, PROBE, "cache_control") == ["Forty-two."]
    assert marked(name, replace(PROBE, reusable=None), "cache_control") == ["Title?"]
    assert "cache_control" not in json.dumps(open_model(name).body(replace(PROBE, reusable=0)))
    assert open_model(name).traits.admission == "leader"


@pytest.fixture
def chat_completions(monkeypatch):
    """`openai` as it speaks to a server that has no Responses route."""
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], protocol="openai"))


def test_only_recent_openai_models_get_a_breakpoint_and_not_on_their_own_words(chat_completions):
    assert marked("openai/gpt-5.6-sol", PROBE, "prompt_cache_breakpoint") == [QUESTION[1].text]
    assert marked("openai/gpt-5.5", PROBE, "prompt_cache_breakpoint") == []


def test_session_keys_and_caps_have_each_providers_names(chat_completions):
    request = Request(QUESTION, max_tokens=9)
    openai, openrouter, vllm = (
        open_model(f"{name}/m", session_key="run-1").body(request)
        for name in ("openai", "openrouter", "vllm")
    )
    assert (openai["prompt_cache_key"], openai["max_completion_tokens"]) == ("run-1", 9)
    assert (openrouter["session_id"], openrouter["max_tokens"]) == ("run-1", 9)
    assert openrouter["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert "run-1" not in json.dumps(vllm)


@pytest.mark.parametrize(
    ("provider_id", "switch"),
    [
        ("llamaswap", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("llamabarn", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("ollama", {"think": False}),
        ("openai", {"reasoning_effort": "none"}),
        ("openrouter", {"reasoning": {"effort": "none"}}),
        ("anthropic", {"thinking": {"type": "disabled"}}),
        ("google", {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
    ],
)
def test_nothink_adds_only_the_switch(chat_completions, provider_id, switch):
    usual = open_model(f"{provider_id}/m").body(PROBE)
    assert open_model(f"{provider_id}-nothink/m").body(PROBE) == usual | switch != usual


@pytest.mark.parametrize(
    ("name", "header", "value"),
    [
        ("openai", "authorization", f"Bearer {KEY}"),
        ("anthropic", "x-api-key", KEY),
        ("google", "x-goog-api-key", KEY),
        ("vllm", "authorization", None),
    ],
)
async def test_the_key_goes_in_the_providers_header(provider, name, header, value):
    await ask(f"{name}/scripted")
    assert provider.headers[0].get(header) == value


async def second_request(provider, name, answer=THOUGHTFUL_CALL, then=None):
    provider.queue(answer)
    step = (await ask(name, tools=TOOLS)).message
    results = [tool_result(call, "42") for call in step.tool_calls]
    await ask(then or name, [*QUESTION, step, *results], tools=TOOLS)
    return provider.requests[-1]


async def test_anthropic_gets_its_thinking_block_back(provider):
    blocks = (await second_request(provider, "anthropic/scripted"))["messages"][1]["content"]
    assert blocks[0] == {"type": "thinking", "thinking": "Use it.", "signature": SIGNATURE}
    assert [block["type"] for block in blocks[1:]] == ["text", "tool_use", "tool_use"]


async def test_anthropic_loses_old_thinking_that_it_no_longer_accepts(provider):
    provider.queue(Answer("Hi", reasoning="Hm"), Answer(status=400, error="Invalid `signature`"))
    answer = (await ask("anthropic/scripted")).message
    await ask("anthropic/scripted", [user("A summary."), answer, user("And?")])
    assert [SIGNATURE in json.dumps(body) for body in provider.requests[1:]] == [True, False]


@pytest.mark.parametrize(
    ("author", "expected"),
    [("google", SIGNATURE), ("anthropic", "skip_thought_signature_validator")],
)
async def test_gemini_gets_its_own_signature_or_the_placeholder(provider, author, expected):
    body = await second_request(provider, f"{author}/scripted", then="google/scripted")
    signatures = [part.get("thoughtSignature") for part in body["contents"][1]["parts"]]
    assert signatures == [None, expected, None]


async def test_openrouter_gets_its_reasoning_details_back_whole(provider):
    detail = {"type": "reasoning.text", "index": 0}
    answer = sse(
        delta(reasoning="a", reasoning_details=[{**detail, "text": "a"}]),
        delta(reasoning="b", reasoning_details=[{**detail, "text": "b", "signature": "s"}]),
        delta("stop", tool_calls=[{"index": 0, "function": {"name": "calculator"}}]),
    )
    sent = (await second_request(provider, "openrouter/scripted", answer))["messages"][2]
    assert sent["reasoning_details"] == [{**detail, "text": "ab", "signature": "s"}]


async def test_tool_traffic_becomes_text_when_no_tool_is_defined(provider):
    call = ToolCall("1", "Read", '{"path": "a.py"}')
    await ask("anthropic/scripted", [*QUESTION, assistant("", call), tool_result(call, "x = 1")])
    blocks = [block for m in provider.requests[0]["messages"] for block in m["content"]]
    assert [block["text"] for block in blocks[1:]] == [
        '[Called Read with {"path": "a.py"}]',
        "[Read returned]\nx = 1",
    ]


async def test_what_a_server_says_of_its_model_is_used_from_the_first_call(provider):
    provider.routes["/api/show"] = {"capabilities": ["completion", "thinking"]}
    events = []
    await ask("ollama/scripted", events=events, tools=TOOLS, max_tokens=20)
    await ask("ollama-nothink/scripted", max_tokens=20)
    assert [body["options"]["num_predict"] for body in provider.requests] == [8212, 20]
    assert "tools" not in provider.requests[0]
    assert len(texts(events, Notice)) == 1


async def test_room_to_think_stays_inside_the_window(provider):
    provider.window = 4096
    model = open_model("vllm/scripted")
    await model.window()
    provider.queue(Answer("Hi", reasoning="Hmm, so."))
    await ask(model)
    reply = await ask(model, [user("word " * 2000)], max_tokens=100)
    assert 100 < provider.requests[1]["max_tokens"] < 4096 - reply.usage.prompt


async def test_windows_come_from_llama_server_and_lm_studio(provider, monkeypatch):
    monkeypatch.setenv("LLAMACPP_BASE_URL", provider.url)
    monkeypatch.setenv("LMSTUDIO_BASE_URL", provider.url)
    instance = {"config": {"context_length": 512}}
    provider.routes["/api/v1/models"] = {"models": [{"key": "b", "loaded_instances": [instance]}]}
    provider.routes["/props"] = {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 1}
    assert await open_model("llamacpp/a").window() == 2048
    assert open_model("llamacpp/a").traits.single_cache
    assert await open_model("lmstudio/b").window() == 512
    assert await open_model("lmstudio/not-loaded").window() is None
    assert await open_model("llamabarn/not-running").window() is None


def test_anthropic_gets_a_schema_that_it_accepts():
    tags = {"type": "array", "maxItems": 5, "items": {"type": "object", "properties": {}}}
    schema = {"type": "object", "properties": {"maximum": tags}}
    body = open_model("anthropic/m").body(Request(QUESTION, schema=schema))
    item = {"type": "object", "properties": {}, "additionalProperties": False}
    assert body["output_config"]["format"]["schema"] == item | {
        "properties": {"maximum": {"type": "array", "description": "(maxItems: 5)", "items": item}}
    }


async def test_a_template_with_no_system_role_gets_the_prompt_in_the_first_turn(provider):
    provider.queue(Answer(status=500, error="System role not supported"))
    await ask("vllm/scripted")
    [turn] = provider.requests[1]["messages"]
    assert turn == {"role": "user", "content": "Be brief.\n\nWhat is six times seven?"}
