"""A request that cannot fit is not sent. One that might is the provider's to judge."""

import pytest

from compaction import Sizer, user
from tests.support.model_calls import KEY, ask, failure_of


@pytest.mark.parametrize("name", ["vllm/scripted", "ollama/scripted", "openai/gpt-4"])
async def test_what_cannot_fit_is_not_sent(provider, monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.window = 8192
    error = await failure_of(name, [user("Some more words. " * 4000)])
    assert (error.kind, error.usage, provider.requests) == ("overflow", None, [])
    assert "8,192, so it was not sent. Compact it" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "Understanding considerations. " * 1300,
        "Это довольно длинное предложение. " * 1000,
        (" " * 60 + "x\n" + "=" * 80 + "\n") * 1000,
    ],
    ids=["long words", "Cyrillic", "indents and rules"],
)
async def test_what_is_only_estimated_not_to_fit_is_sent(provider, text):
    provider.window = 8192
    assert Sizer().total([user(text)]) > provider.window
    await ask("vllm/scripted", [user(text)])
    assert len(provider.requests) == 1


async def test_an_unknown_window_refuses_nothing(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.window = None
    await ask("openai/unlisted", [user("Some more words. " * 40_000)])
    assert len(provider.requests) == 1
