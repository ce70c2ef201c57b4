"""Naming, configuring, detecting and diagnosing providers."""

import json
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from compaction.context.model import ModelError, ModelRef
from explorer.providers import STARTER, default_model, list_models, open_model
from explorer.providers.catalog import PROVIDERS
from explorer.providers.client.endpoint import find_endpoint
from tests.support.fake_provider import Answer
from tests.support.isolation import CLOSED_URL
from tests.support.model_calls import KEY, ask


@pytest.fixture
def detecting(monkeypatch):
    monkeypatch.delenv("CONTEXT_EXPLORER_MODEL")


def test_tests_can_reach_no_real_provider():
    assert {find_endpoint(provider).origin for provider in PROVIDERS.values()} == {CLOSED_URL}


@pytest.mark.parametrize("name", ["olama/gemma", "../x", "gemma"])
def test_an_unknown_provider_is_a_config_error(name):
    with pytest.raises(ModelError, match="ollama") as raised:
        open_model(name)
    assert raised.value.kind == "config"


@pytest.mark.parametrize(
    ("id", "variable", "value", "url"),
    [
        ("ollama", "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434"),
        ("ollama", "OLLAMA_HOST", ":9000", "http://localhost:9000"),
        ("ollama", "OLLAMA_HOST", "[::1]:9000", "http://[::1]:9000"),
        ("ollama", "OLLAMA_BASE_URL", "https://gpu.example/v1/", "https://gpu.example"),
        ("llamaswap", "LLAMASWAP_HOST", "http://gpu.example:81/v1", "http://gpu.example:81/v1"),
        ("mycel", "MYCEL_URL", " http://gpu.example:81 ", "http://gpu.example:81/v1"),
        ("vllm", "VLLM_BASE_URL", "http://a.example/x/chat/completions", "http://a.example/x"),
    ],
)
def test_addresses_are_read_as_people_write_them(monkeypatch, id, variable, value, url):
    monkeypatch.delenv(PROVIDERS[id].variable("BASE_URL"))
    monkeypatch.setenv(variable, value)
    assert find_endpoint(PROVIDERS[id]).url == url


@pytest.mark.parametrize("value", ["ftp://a.example", "http://", "http://a:port", "not an address"])
def test_a_bad_address_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("VLLM_BASE_URL", value)
    with pytest.raises(ModelError, match="VLLM_BASE_URL is not a web address"):
        open_model("vllm/m")


async def test_an_endpoint_is_added_by_configuration_alone(provider, monkeypatch):
    monkeypatch.setenv("GPU_BOX_BASE_URL", provider.url)
    monkeypatch.setenv("GPU_BOX_API_KEY", "box-key")
    assert (await ask("gpu-box/scripted")).usage.cost_usd is None
    assert provider.headers[0]["authorization"] == "Bearer box-key"


async def test_an_added_endpoint_borrows_quirks_but_not_keys(provider, monkeypatch):
    monkeypatch.setenv("BOX_BASE_URL", provider.url)
    monkeypatch.setenv("BOX_KIND", "llamacpp")
    monkeypatch.setenv("LLAMA_API_KEY", KEY)
    assert (await ask("box/scripted")).usage.cost_usd == 0
    assert open_model("box/scripted").traits.admission == "serial"
    assert "authorization" not in provider.headers[0]


async def test_only_listed_endpoints_are_asked_for_their_models(provider, monkeypatch):
    monkeypatch.setenv("BOX_BASE_URL", provider.url)
    assert ModelRef("box", "scripted") not in await list_models()
    monkeypatch.setenv("CONTEXT_EXPLORER_PROVIDERS", "box")
    assert ModelRef("box", "scripted") in await list_models()


async def test_models_come_from_providers_that_answer_or_have_a_key(provider, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    provider.models = ["chat", "nomic-embed-text"]
    offered = await list_models()
    ids = ["ollama", "vllm", "openrouter", "google", "anthropic"]
    assert set(offered) == {STARTER, *(ModelRef(id, "chat") for id in ids)}
    provider.models = []
    assert await list_models() == offered


async def test_the_variable_beats_the_last_choice_which_beats_detection(provider, monkeypatch):
    last = ModelRef("openai", "gpt-4o")
    assert await default_model(last) == ModelRef("vllm", "scripted")
    monkeypatch.delenv("CONTEXT_EXPLORER_MODEL")
    assert await default_model(last) == last
    assert provider.connections == 0


@pytest.mark.parametrize(
    ("pulled", "expected"),
    [(["a", "gemma4:26b"], "gemma4:26b"), (["all-minilm", "big:cloud", "a"], "a")],
)
async def test_detection_prefers_gemma_then_any_local_chat_model(
    provider, detecting, pulled, expected
):
    provider.models = pulled
    assert await default_model() == ModelRef("ollama", expected)


async def test_a_paid_provider_is_never_chosen(provider, detecting, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", CLOSED_URL)
    monkeypatch.setenv("VLLM_BASE_URL", CLOSED_URL)
    assert await default_model() == STARTER


def doctor(*arguments):
    call_command("doctor", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def test_doctor_gives_each_state_a_remedy(provider):
    provider.routes["/api/tags"] = {"models": []}
    provider.routes["/v1beta/models"] = Answer(status=403, error=f"{KEY} is revoked")
    output = doctor("--json")
    report = {entry["id"]: entry for entry in json.loads(output)["providers"]}
    assert report["vllm"]["models"] == ["scripted"]
    for id, state, remedy in (
        ("ollama", "no-models", "ollama pull"),
        ("lmstudio", "not-running", "lms server start"),
        ("fireworks", "no-key", "FIREWORKS_API_KEY"),
        ("google", "failing", "GOOGLE_API_KEY"),
    ):
        assert report[id]["state"] == state
        assert remedy in report[id]["remedy"]
    assert KEY not in output
    assert "Default model: vllm/scripted" in doctor()
    assert "vllm/scripted" in doctor("--models").splitlines()


def test_doctor_fails_on_a_default_that_cannot_be_opened(monkeypatch):
    monkeypatch.setenv("CONTEXT_EXPLORER_MODEL", "gemma")
    with pytest.raises(CommandError, match="CONTEXT_EXPLORER_MODEL"):
        doctor()


def test_the_manual_lists_every_provider_with_its_address_and_key():
    manual = (Path(__file__).parents[2] / "docs" / "providers.md").read_text("utf-8")
    for provider in PROVIDERS.values():
        row = next(line for line in manual.splitlines() if line.startswith(f"| `{provider.id}`"))
        facts = (provider.base_url, *provider.key_variables, *provider.host_variables)
        assert all(fact in row for fact in facts)


@pytest.mark.parametrize(("models", "id"), [(["a"], "llamacpp"), (["a", "b"], "llamaswap")])
async def test_a_server_on_a_shared_port_is_offered_once(provider, monkeypatch, models, id):
    monkeypatch.setenv("LLAMACPP_BASE_URL", provider.url)
    monkeypatch.setenv("LLAMASWAP_BASE_URL", provider.url)
    provider.models = models
    assert {ref.provider for ref in await list_models()} & {"llamacpp", "llamaswap"} == {id}
