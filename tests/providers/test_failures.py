"""Each failure names its cause and its remedy, and none shows a key."""

import logging
import time
import traceback

import pytest

from compaction.context.model import Waiting
from tests.support.fake_provider import Answer
from tests.support.model_calls import KEY, ask, delta, failure_of, sse, texts

NO_QUOTA = {"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}}


@pytest.mark.parametrize(
    ("name", "status", "said", "kind", "remedy"),
    [
        ("ollama", 404, "model 'm' not found", "missing-model", "`ollama pull m`"),
        ("openai", 404, "The model `m` does not exist", "missing-model", "doctor --models"),
        ("openrouter", 400, "m is not a valid model ID", "missing-model", "doctor --models"),
        ("openai", 401, "Incorrect API key provided", "auth", "OPENAI_API_KEY"),
        ("google", 400, "API key not valid.", "auth", "GOOGLE_API_KEY"),
        ("vllm", 401, "Unauthorized", "auth", "VLLM_API_KEY"),
        ("openrouter", 403, "Your input was flagged by moderation", "request", "Reword"),
        ("openrouter", 402, "Insufficient credits", "credit", "Add credit"),
        ("openai", 429, NO_QUOTA, "credit", "Add credit"),
        ("anthropic", 400, "Your credit balance is too low", "credit", "Add credit"),
        ("anthropic", 400, "prompt is too long: 9 tokens > 8 maximum", "overflow", "baseline"),
        ("vllm", 400, "This model's maximum context length is 8", "overflow", "baseline"),
        ("google", 400, "The input token count exceeds the maximum", "overflow", "baseline"),
        ("vllm", 404, "Not Found", "config", "VLLM_BASE_URL"),
        ("vllm", 301, "Moved", "config", "VLLM_BASE_URL"),
        ("vllm", 400, "something else", "request", "something else"),
    ],
)
async def test_a_refusal_is_explained_and_not_retried(provider, name, status, said, kind, remedy):
    provider.queue(Answer(status=status, error=said))
    error = await failure_of(f"{name}/m")
    assert (error.kind, error.usage, len(provider.requests)) == (kind, None, 1)
    assert remedy in str(error)


async def test_a_server_that_is_not_running():
    events = []
    error = await failure_of("ollama/gemma4:26b", events=events)
    assert (error.kind, events) == ("unreachable", [])
    assert "`ollama serve`" in str(error)


async def test_a_missing_key_is_named_before_anything_is_sent(provider, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "Set ANTHROPIC_API_KEY" in str(await failure_of("anthropic/m"))
    assert provider.connections == 0


async def test_a_web_page_at_the_address(provider):
    provider.queue(Answer(raw=[b"<html>"], headers={"Content-Type": "text/html"}))
    assert "VLLM_BASE_URL" in str(await failure_of("vllm/m"))


async def test_the_asked_delay_is_waited(provider):
    provider.queue(Answer(status=429, headers={"Retry-After": "0.2"}))
    started = time.monotonic()
    await ask("vllm/m")
    assert time.monotonic() - started >= 0.19


async def test_a_long_delay_is_reported_rather_than_waited(provider):
    provider.queue(Answer(status=429, headers={"Retry-After": "3600"}))
    error = await failure_of("vllm/m")
    assert error.kind == "rate-limit"
    assert "3600 s" in str(error)


async def test_a_loading_model_is_waited_for(provider):
    provider.queue(*[Answer(status=503, error="Loading model")] * 6)
    events = []
    await ask("vllm/m", events=events)
    assert set(texts(events, Waiting)) == {"vLLM is loading m…"}


async def test_a_complaint_that_persists_ends(provider):
    provider.script = lambda body: Answer(status=400, error="unknown field stream_options")
    assert (await failure_of("vllm/m")).kind == "request"
    assert len(provider.requests) == 2


async def test_a_passing_server_fault_does_not_switch_a_feature_off(provider):
    provider.queue(Answer(status=500, error="the reasoning worker restarted"))
    await ask("vllm-nothink/m")
    assert provider.requests[0] == provider.requests[1]


async def test_a_connection_dropped_while_idle_is_replaced_quietly(provider, monkeypatch):
    monkeypatch.setenv("CONTEXT_EXPLORER_RETRIES", "0")
    await ask("vllm/m")

    def hang_up(body):
        provider.script = lambda body: "Back."
        raise ConnectionResetError

    provider.script = hang_up
    assert (await ask("vllm/m")).message.text == "Back."


async def test_a_blocked_prompt_says_why(provider):
    provider.queue(sse({"promptFeedback": {"blockReason": "SAFETY"}}))
    assert "SAFETY" in str(await failure_of("google/m"))


async def test_a_finished_answer_survives_a_cut_before_its_usage(provider):
    provider.queue(Answer(raw=sse(delta("stop", content="Whole.")).raw, cut=True))
    reply = await ask("vllm/m")
    assert (reply.message.text, reply.usage.prompt) == ("Whole.", None)


@pytest.mark.parametrize("status", [200, 401, 500])
@pytest.mark.parametrize("place", ["key", "broken key", "login", "query"])
async def test_no_secret_reaches_an_error_or_a_log(provider, monkeypatch, caplog, status, place):
    variable, value = {
        "key": ("VLLM_API_KEY", KEY),
        "broken key": ("VLLM_API_KEY", f"{KEY}\n{KEY}"),
        "login": ("VLLM_BASE_URL", provider.url.replace("//", f"//me:{KEY}@")),
        "query": ("VLLM_BASE_URL", f"{provider.url}?key={KEY}"),
    }[place]
    monkeypatch.setenv(variable, value)
    provider.script = lambda body: Answer(status=status, error=f"Bad key {KEY}")
    events = []
    with caplog.at_level(logging.DEBUG):
        error = await failure_of("vllm/m", events=events)
    assert KEY not in "".join([*traceback.format_exception(error), repr(events), caplog.text])


async def test_a_filtered_reply_is_no_answer(provider):
    provider.queue(sse(delta(content="The user asked about"), delta("content_filter"), "[DONE]"))
    assert "withheld all or part of the reply (content_filter)" in str(await failure_of("vllm/m"))


async def test_a_missing_models_name_is_not_taken_for_a_complaint(provider):
    name = "qwen3:4b-thinking"
    provider.queue(Answer(status=404, error=f"model '{name}' not found"))
    assert (await failure_of(f"ollama-nothink/{name}")).kind == "missing-model"
    await ask(f"ollama-nothink/{name}")
    assert provider.requests[-1]["think"] is False


@pytest.mark.parametrize("status", [200, 500, 504])
@pytest.mark.parametrize(
    "said",
    [
        'Post "http://upstream/v1/chat/completions": context deadline exceeded',
        "Client.Timeout exceeded while awaiting headers: context canceled",
    ],
)
async def test_a_proxys_timeout_is_a_passing_fault_and_no_overflow(provider, status, said):
    provider.script = lambda body: Answer(status=status, error=said)
    assert ((await failure_of("vllm/m")).kind, len(provider.requests)) == ("server", 4)
