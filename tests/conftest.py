import os
from pathlib import Path

import pytest
from hypothesis import settings

from explorer.providers.discovery import forget_statuses
from explorer.providers.facts import forget_facts
from tests.support.fake_provider import FakeProvider
from tests.support.isolation import isolate_providers
from tests.support.transcripts import LOCATION_VARIABLES

isolate_providers()

pytest_plugins = [
    "tests.support.app",
    "tests.support.browser",
    "tests.support.coding_tools",
    "tests.support.real_models",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Downloads outlive the scratch HOME that every test gets.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    for name in LOCATION_VARIABLES:  # or a sync would read the developer's own transcripts
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CONTEXT_EXPLORER_DIR", str(home / "data"))
    monkeypatch.setenv("CONTEXT_EXPLORER_MODEL", "vllm/scripted")
    return home


@pytest.fixture
def provider(monkeypatch):
    """A scripted server behind `vllm/scripted` and the other protocols' providers."""
    with FakeProvider() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    forget_facts()  # A later server may be given the same port.
    forget_statuses()
