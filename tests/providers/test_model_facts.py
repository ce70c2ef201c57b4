"""Where one provider or family of models differs from the rest."""

import json

import pytest

from compaction.context.model import ModelRef, Notice, Request
from explorer.providers import default_model, list_models, open_described, open_model
from explorer.providers.discovery import check_provider
from explorer.providers.wire.schemas import strict_schema
from tests.support.fake_provider import Answer
from tests.support.model_calls import KEY, QUESTION, TOOLS, ask, delta, failure_of, sse, texts

COUNTED = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("openai/gpt-4o", 128_000),
        ("openrouter/anthropic/claude-sonnet-4.5", 1_000_000),
        ("openai/scripted", 32768),
        ("vllm/gpt-4o", None),
    ],
)
async def test_a_window_that_a_paid_provider_does_not_report_is_looked_up(provider, name, window):
    assert await open_model(name).window() == window


async def test_only_models_that_can_chat_are_offered(provider):
    chat = ["gpt-6-astra", "gpt-5.3-codex", "o3", "gpt-4o-search-preview", "llama-3-instruct"]
    provider.models = [
        *chat, "babbage-002", "davinci-002", "gpt-3.5-turbo-instruct-0914", "gpt-audio-mini",
        "gpt-4o-audio-preview", "gpt-live-1", "o3-deep-research", "computer-use-preview",
        "chatgpt-image-latest", "gpt-4o-mini-tts", "sora-2", "omni-moderation-latest",
    ]  # fmt: skip
    assert [ref.name for ref in await list_models() if ref.provider == "openai"] == chat


async def test_github_models_is_sent_nothing_and_says_why(provider, monkeypatch):
    monkeypatch.setenv("GITHUB_MODELS_BASE_URL", provider.url)
    monkeypatch.setenv("GITHUB_MODELS_API_KEY", KEY)
    monkeypatch.setenv("GITHUB_TOKEN", KEY)
    model = open_model("github-models/openai/gpt-4o")
    await model.window()
    assert "retired on 2026-07-30" in str(await failure_of(model))
    assert "retired on 2026-07-30" in (await check_provider("github-models", 1)).remedy
    assert provider.connections == 0


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gemini-3.5-flash-lite", [{"thinkingLevel": "MINIMAL"}, {"thinkingLevel": "LOW"}]),
        ("gemini-flash-latest", [{"thinkingLevel": "MINIMAL"}, {"thinkingLevel": "LOW"}]),
        ("gemini-2.5-pro", [{"thinkingBudget": 0}, {"thinkingBudget": 128}]),
    ],
)
async def test_gemini_thinks_as_little_as_its_family_allows(provider, name, settings):
    provider.routes[f"/v1beta/models/{name}"] = {"thinking": True}
    provider.queue(Answer(status=400, error="That is not a supported thinking level."))
    await ask(f"google-nothink/{name}")
    assert [body["generationConfig"]["thinkingConfig"] for body in provider.requests] == settings


async def test_claude_gets_the_thinking_switch_that_it_says_it_takes(provider):
    types = {"disabled": {"supported": False}, "between_tools": {"supported": True}}
    provider.routes["/v1/models/sonnet"] = {"capabilities": {"thinking": {"types": types}}}
    events = []
    await ask("anthropic-nothink/sonnet", events=events)
    assert [body["thinking"] for body in provider.requests] == [{"type": "between_tools"}]
    assert not texts(events, Notice)


async def test_a_reply_that_broke_its_schema_is_discarded_with_its_calls(provider):
    call = {"type": "tool_use", "id": "1", "name": "calculator"}
    start = {"type": "content_block_start", "index": 0, "content_block": call}
    stop = {"type": "message_delta", "delta": {"stop_reason": "schema_enforcement_failed"}}
    provider.queue(sse(start, stop))
    assert "schema" in str(await failure_of("anthropic/m", tools=TOOLS))


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("anthropic/claude-opus-5", 512),
        ("anthropic/claude-fable-5-1", 512),
        ("anthropic/claude-sonnet-5-5", 512),
        ("anthropic/claude-haiku-5-5", 512),
        ("anthropic/claude-sonnet-5", 1024),
        ("anthropic/claude-opus-4-8", 1024),
        ("anthropic/claude-opus-4-7", 2048),
        ("anthropic/claude-3-5-haiku-latest", 2048),
        ("anthropic/claude-opus-4-5-20251101", 4096),
        ("openrouter/anthropic/claude-opus-4.6", 4096),
        ("google/gemini-2.5-flash", 2048),
        ("google/gemini-3.8-flash", 4096),
        ("ollama/gemini-3-flash", 0),
    ],
)
def test_the_shortest_cached_prompt(name, tokens):
    assert open_model(name).traits.min_cached_tokens == tokens


def test_a_strict_schema_keeps_what_can_be_enforced_and_describes_the_rest():
    parts = [
        {"type": "string", "format": "date", "pattern": "^2"},
        {"type": "array", "minItems": 1, "items": {"type": "number", "exclusiveMinimum": 0}},
        {"type": "string", "format": "path", "description": "A file."},
    ]
    number = {"type": "number", "description": "(exclusiveMinimum: 0)"}
    assert strict_schema({"oneOf": parts})["anyOf"] == [
        {"type": "string", "format": "date", "description": "(pattern: ^2)"},
        {"type": "array", "minItems": 1, "items": number},
        {"type": "string", "description": "A file. (format: path)"},
    ]


def test_a_schema_with_free_keys_is_not_enforced_as_an_empty_object():
    counts = {"type": "object", "additionalProperties": {"type": "integer"}}
    request = Request(QUESTION, schema={"type": "object", "properties": {"counts": counts}})
    assert "output_config" not in open_model("anthropic/m").body(request)


@pytest.mark.parametrize("id", ["togetherai", "nvidia"])
async def test_a_provider_that_cuts_answers_short_is_sent_a_cap(provider, monkeypatch, id):
    monkeypatch.setenv(f"{id.upper()}_BASE_URL", provider.url)
    monkeypatch.setenv(f"{id.upper()}_API_KEY", KEY)
    provider.queue(
        Answer(status=422, error="max_tokens: Input should be less than or equal to 4096"),
        Answer(status=400, error="`inputs` tokens + `max_new_tokens` must be <= 8193"),
    )
    await ask(f"{id}/m")
    await ask(f"{id}/m")
    await ask(f"{id}/m", max_tokens=9)
    assert [body.get("max_tokens") for body in provider.requests] == [16384, 4096, None, 16384, 9]


async def test_a_request_larger_than_the_rate_limit_is_not_retried(provider):
    said = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 38324."
    provider.queue(Answer(status=429, error=said))
    error = await failure_of("openai/gpt-4o")
    assert (error.kind, len(provider.requests)) == ("overflow", 1)
    assert "raise the account's rate limit" in str(error)


async def test_a_renamed_cloud_model_is_neither_local_nor_free(provider, monkeypatch):
    remote = {"remote_host": "https://ollama.com:443"}
    provider.routes["/api/tags"] = {"models": [{"name": "mine", **remote}, {"name": "small"}]}
    provider.routes["/api/show"] = remote
    model = await open_described("ollama/mine")
    assert (model.traits.on_this_machine, model.rates()) == (False, None)
    assert (await ask(model)).usage.cost_usd is None
    monkeypatch.delenv("CONTEXT_EXPLORER_MODEL")
    assert await default_model() == ModelRef("ollama", "small")


@pytest.mark.parametrize("ending", [[COUNTED], [COUNTED, "[DONE]"], [COUNTED | delta(content="")]])
async def test_usage_ends_a_reply_that_has_no_finish_reason(provider, ending):
    provider.script = lambda body: sse(delta(content="Whole."), *ending)
    reply = await ask("vllm/m")
    assert (reply.message.text, reply.usage.output, reply.cut_off) == ("Whole.", 2, False)
    assert (await ask("vllm/m", max_tokens=2)).cut_off


async def test_a_running_count_does_not_make_half_a_reply_whole(provider):
    provider.queue(sse(COUNTED | delta(content="Half")))
    assert (await failure_of("vllm/m")).kind == "stream"


def test_only_the_embedded_engine_is_sent_the_small_models_sampling():
    body = open_model("local/HuggingFaceTB/SmolLM2-360M-Instruct").body(Request(QUESTION))
    assert (body["temperature"], body["repeat_penalty"]) == (0.2, 1.1)
    for name in ("local/Qwen/Qwen3-4B", "llamacpp/SmolLM2-360M-Instruct"):
        assert "temperature" not in json.dumps(open_model(name).body(Request(QUESTION)))
