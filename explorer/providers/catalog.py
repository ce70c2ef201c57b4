"""The table of providers: where each lives, how it differs, and how its cache behaves."""

import os
import re
from dataclasses import dataclass, replace
from typing import Literal

from compaction.context.model import ModelError

NO_THINKING = "-nothink"

_LONG_ANSWERS = (16384, 4096)


@dataclass(frozen=True, slots=True)
class Provider:
    id: str
    label: str
    base_url: str
    key_variables: tuple[str, ...] = ()
    protocol: Literal["openai", "responses", "ollama", "anthropic", "gemini"] = "openai"
    host_variables: tuple[str, ...] = ()
    """Other variables that give its address. `<ID>_BASE_URL` takes precedence."""
    needs_key: bool = True
    free: bool = False
    """Whether it runs on the user's own hardware."""
    start_hint: str = ""
    price_id: str = ""
    """Its id in genai-prices. Without one, only a cost that it reports is known."""
    retired: str = ""
    """Why it can no longer be used. Its id stays, so that stored runs still open."""

    admission: Literal["serial", "leader", "parallel"] = "parallel"
    single_cache: bool = False
    min_cached_tokens: int = 0

    # How OpenAI-compatible servers differ.
    describes: Literal["models", "props", "lmstudio"] = "models"
    cap_field: str = "max_tokens"
    thinking_switch: Literal["template", "effort", "reasoning"] = "effort"
    session_field: str = ""
    markers: Literal["", "openai", "openrouter"] = ""
    compresses: bool = False
    """Whether it cuts the middle out of a long prompt unless told not to."""
    default_caps: tuple[int, ...] = ()
    """Output caps to try in turn for a request with none, where its own default cuts answers."""

    def variable(self, suffix: str) -> str:
        return _variable(self.id, suffix)


def _own(
    id: str, label: str, base_url: str, hint: str, *keys: str, hosts: tuple[str, ...] = ()
) -> Provider:
    return Provider(
        id, label, base_url, keys, host_variables=hosts,
        needs_key=False, free=True, start_hint=hint, admission="serial",
    )  # fmt: skip


def _llama(provider: Provider) -> Provider:
    return replace(provider, describes="props", thinking_switch="template")


# fmt: off
_TABLE = (
    replace(
        _own("ollama", "Ollama", "http://localhost:11434", "Start it with `ollama serve`",
             "OLLAMA_API_KEY", hosts=("OLLAMA_HOST",)),
        protocol="ollama", single_cache=True,
    ),
    _llama(_own("llamacpp", "llama-server", "http://localhost:8080/v1",
                "Start it with `llama-server -m MODEL.gguf`", "LLAMA_API_KEY")),
    _llama(_own("llamaswap", "llama-swap", "http://localhost:8080/v1",
                "Start it with `llama-swap`", hosts=("LLAMASWAP_HOST",))),
    _llama(_own("llamabarn", "LlamaBarn", "http://localhost:2276/v1",
                "Open the LlamaBarn app", hosts=("LLAMABARN_HOST",))),
    replace(
        _own("lmstudio", "LM Studio", "http://localhost:1234/v1",
             "Start it with `lms server start`", "LM_API_TOKEN"),
        describes="lmstudio",
    ),
    replace(
        _own("vllm", "vLLM", "http://localhost:8000/v1", "Start it with `vllm serve MODEL`"),
        # It caches whole blocks: 16 tokens for most models, but 528 and up for hybrid ones.
        admission="parallel", min_cached_tokens=528, thinking_switch="template",
    ),
    _llama(_own("local", "The embedded engine", "", "")),
    Provider(
        "openrouter", "OpenRouter", "https://openrouter.ai/api/v1", price_id="openrouter",
        min_cached_tokens=1024, thinking_switch="reasoning", session_field="session_id",
        markers="openrouter", compresses=True,
    ),
    Provider(
        "google", "Google", "https://generativelanguage.googleapis.com/v1beta",
        ("GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
        protocol="gemini", price_id="google", min_cached_tokens=2048,
    ),
    Provider(
        "openai", "OpenAI", "https://api.openai.com/v1", protocol="responses", price_id="openai",
        min_cached_tokens=1024, cap_field="max_completion_tokens",
        session_field="prompt_cache_key", markers="openai",
    ),
    Provider(
        "anthropic", "Anthropic", "https://api.anthropic.com/v1", protocol="anthropic",
        price_id="anthropic", admission="leader", min_cached_tokens=1024,
    ),
    Provider("github-models", "GitHub Models", "https://models.github.ai/inference",
             retired="GitHub Models was retired on 2026-07-30, so nothing is sent to it. "
                     "Pick a model of another provider."),
    Provider("fireworks", "Fireworks", "https://api.fireworks.ai/inference/v1",
             price_id="fireworks", session_field="user"),
    Provider("minimax", "MiniMax", "https://api.minimax.io/v1", price_id="minimax"),
    Provider("deepinfra", "DeepInfra", "https://api.deepinfra.com/v1/openai"),
    Provider("nvidia", "NVIDIA", "https://integrate.api.nvidia.com/v1",
             thinking_switch="template", default_caps=_LONG_ANSWERS),
    Provider("togetherai", "Together AI", "https://api.together.xyz/v1", ("TOGETHER_API_KEY",),
             price_id="together", thinking_switch="template", default_caps=_LONG_ANSWERS),
    Provider("lunaroute", "LunaRoute", "https://gw.lunaroute.com/v1"),
    Provider("mycel", "Mycel", "http://localhost:7438/v1", host_variables=("MYCEL_URL",)),
)
# fmt: on

PROVIDERS = {provider.id: provider for provider in _TABLE}


def find_provider(id: str) -> Provider:
    """A provider of the table, its `-nothink` form, or one that `<ID>_BASE_URL` defines."""
    id = id.removesuffix(NO_THINKING)
    if id in PROVIDERS:
        return PROVIDERS[id]
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", id):
        raise _unknown(id, "")
    if not setting(address := _variable(id, "BASE_URL")):
        raise _unknown(id, f" To add it, set {address} to an OpenAI-compatible address.")
    kind = setting(_variable(id, "KIND")).lower()
    if not kind:
        return Provider(id, id, "", needs_key=False)
    if kind == "local" or kind not in PROVIDERS:
        raise _unknown(kind, f" Correct {_variable(id, 'KIND')}.")
    # It borrows the quirks, but must never be sent the other provider's key.
    borrowed = replace(PROVIDERS[kind], id=id, label=id, retired="")
    return replace(borrowed, key_variables=(), host_variables=(), needs_key=False)


def provider_ids() -> list[str]:
    """The table's ids and those that the user lists.

    Not every `X_BASE_URL` counts, because other programs set such variables too.
    """
    added = setting("CONTEXT_EXPLORER_PROVIDERS").lower().replace(",", " ").split()
    return list(dict.fromkeys([*PROVIDERS, *added]))


def setting(variable: str) -> str:
    # Under an ASCII locale an accent comes as escaped bytes, which suit a path but not a request.
    given = os.environ.get(variable, "").encode(errors="surrogateescape")
    return given.decode(errors="replace").strip()


def number_setting(variable: str, default: int, minimum: int = 1) -> int:
    text = setting(variable)
    if not text:
        return default
    if not text.isdecimal() or int(text) < minimum:
        problem = f"{variable} is {text!r}. Set it to a whole number, {minimum} or more."
        raise ModelError(problem, "config")
    return int(text)


def _variable(id: str, suffix: str) -> str:
    return f"{id.upper().replace('-', '_')}_{suffix}"


def _unknown(id: str, remedy: str) -> ModelError:
    choices = ", ".join(provider_ids())
    return ModelError(f"There is no provider {id!r}. Choose from {choices}.{remedy}", "config")
