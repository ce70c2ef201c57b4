import pytest

from explorer import providers
from explorer.providers import model
from explorer.providers.client.transport import close_connections
from tests.support.model_calls import KEY


@pytest.fixture(autouse=True)
async def _quick_and_keyed(monkeypatch):
    monkeypatch.setattr(model, "FIRST_DELAY", 0.001)
    for name in ("OPENAI", "OPENROUTER", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    providers.discovery.forget_statuses()
    yield
    await close_connections()


@pytest.fixture(params=["vllm", "openai", "ollama", "anthropic", "google"])
def any_model(request, provider):
    """One provider for each wire protocol."""
    return providers.open_model(f"{request.param}/scripted")
