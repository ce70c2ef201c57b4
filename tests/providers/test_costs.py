import subprocess
import sys

import pytest

from explorer.providers import open_model
from tests.support.fake_provider import Answer
from tests.support.model_calls import ask, delta, sse


async def test_a_reported_cost_wins(provider):
    provider.queue(Answer("Hi", usage={"cost": 0.125}))
    assert (await ask("openrouter/openai/gpt-4o")).usage.cost_usd == 0.125


async def test_list_prices_use_the_cache_rates(provider):
    counts = {"prompt": 10_000, "cached": 8000, "cache_write": 1000, "output": 100}
    provider.queue(Answer("Hi", usage=counts))
    model = open_model("anthropic/claude-sonnet-4-5")
    cost = (await ask(model)).usage.cost_usd
    assert cost == pytest.approx((1000 * 3 + 8000 * 0.3 + 1000 * 3.75 + 100 * 15) / 1e6)
    rates = model.rates()
    assert (rates.input, rates.cache_read, rates.cache_write, rates.output) == pytest.approx(
        (3e-6, 0.3e-6, 3.75e-6, 15e-6)
    )


@pytest.mark.parametrize(
    ("name", "cost"), [("vllm/gpt-4o", 0.0), ("openai/unheard-of", None), ("ollama/m:cloud", None)]
)
async def test_local_is_free_and_unknown_stays_unknown(provider, name, cost):
    assert (await ask(name)).usage.cost_usd == cost
    assert (open_model(name).rates() is None) == (cost is None)


async def test_a_failed_attempt_that_was_billed_counts(provider):
    usage = {"prompt_tokens": 100, "completion_tokens": 0, "cost": 0.25}
    provider.queue(
        sse({**delta("error"), "usage": usage, "error": {"code": 502, "message": "upstream"}}),
        Answer("Hi", usage={"prompt": 100, "cost": 0.5}),
    )
    reply = await ask("openrouter/m")
    assert (reply.usage.cost_usd, reply.usage.prompt, reply.prompt_size) == (0.75, 200, 100)


@pytest.mark.slow
def test_a_local_call_imports_nothing_heavy(provider):
    script = """
import asyncio, sys
from compaction.context.messages import user
from compaction.context.model import Request, complete
from explorer.providers import open_model
asyncio.run(complete(open_model("vllm/m"), Request((user("Hi"),))))
print({"django", "genai_prices", "huggingface_hub", "numpy", "xllamacpp"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr
