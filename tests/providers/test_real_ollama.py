"""A real Ollama, which the tests install and start."""

import os

import pytest

from compaction.context.messages import assistant, system, user
from compaction.context.model import ModelRef, Notice, Request
from explorer.providers import default_model, open_model
from fanout import DEFAULT_PROBES, run_fanout
from tests.support.model_calls import TOOLS, ask, failure_of, texts

pytestmark = [pytest.mark.model, pytest.mark.slow]

WINDOW = 1024
QUESTION = (
    system("You are a careful assistant who answers questions about geography. " * 6),
    user("Name a river in Spain."),
    assistant("The Ebro is a river in Spain. " * 5),
    user("What is the capital of France?"),
)


async def test_a_turn_and_its_fan_out(ollama):
    model, events = open_model(ollama, window=WINDOW), []
    answer = await ask(model, QUESTION, events, tools=TOOLS, max_tokens=24)
    assert "Paris" in answer.message.text
    assert "does not take tools" in texts(events, Notice)[0]

    results = await run_fanout(
        (*QUESTION, answer.message), model, tools=TOOLS, answered_by=model.ref
    )
    assert [result.probe_id for result in results] == [probe.id for probe in DEFAULT_PROBES]
    for result in results:
        assert result.usage.cost_usd == 0
        if result.kind == "annotation":
            assert result.shared_prefix
            assert result.usage.prompt > answer.usage.prompt
            assert result.usage.cached is None  # This release reports only the time.
            assert result.usage.prompt_ms
    assert sum(bool(result.text) for result in results) >= 4


async def test_a_long_context_is_refused_not_truncated(ollama):
    long = [user("a " * 2 * WINDOW), assistant("Noted."), user("And?")]
    assert (await failure_of(open_model(ollama, window=WINDOW), long)).kind == "overflow"


async def test_a_model_that_is_not_pulled(ollama):
    assert "`ollama pull gemma4:26b`" in str(await failure_of("ollama/gemma4:26b"))


async def test_it_is_detected_with_its_window(ollama, monkeypatch):
    monkeypatch.delenv("CONTEXT_EXPLORER_MODEL")
    assert await default_model() == ModelRef("ollama", "smol:latest")
    assert await open_model(ollama).window() == 8192


async def test_its_responses_route_answers(ollama, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", os.environ["OLLAMA_BASE_URL"])
    answer = await ask("openai/smol", QUESTION, tools=TOOLS, max_tokens=24)
    assert "Paris" in answer.message.text
    assert answer.usage.prompt > 100
    assert "input" in open_model("openai/smol").body(Request(QUESTION))
