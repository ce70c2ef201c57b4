"""Which providers answer, what they offer, and which model to start with."""

import asyncio
import re
import time
from dataclasses import dataclass
from typing import Literal

from compaction.context.model import ModelError, ModelRef
from explorer.providers.catalog import PROVIDERS, find_provider, provider_ids, setting
from explorer.providers.client.endpoint import Endpoint, find_endpoint
from explorer.providers.local.engine import NOT_INSTALLED, is_installed

STARTER = ModelRef("local", "HuggingFaceTB/SmolLM2-360M-Instruct")
PREFERRED = ModelRef("ollama", "gemma4:26b")

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|\btts\b|dall-e|moderation|transcribe|realtime|imagen|gpt-image"
    r"|minilm|\bbge\b|\bsora\b|\bveo\b|^(babbage|davinci)-|gpt-3.5-turbo-instruct|gpt-.*audio"
    r"|gpt-live|^o\d.*deep-research|^computer-use",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Status:
    provider: str
    state: Literal["ready", "no-models", "no-key", "not-running", "failing", "retired"]
    address: str = ""
    models: tuple[str, ...] = ()
    remedy: str = ""
    relayed: frozenset[str] = frozenset()
    """The models that Ollama passes on to its cloud."""


_recent: dict[Endpoint, tuple[float, Status]] = {}


async def default_model(last_choice: ModelRef | None = None) -> ModelRef:
    """The model that a new run starts with. A paid one is never chosen for the user."""
    if chosen := setting("CONTEXT_EXPLORER_MODEL"):
        try:
            return ModelRef.parse(chosen)
        except ValueError as error:
            raise ModelError(f"CONTEXT_EXPLORER_MODEL is not a model. {error}", "config") from None
    if last_choice:
        return last_choice
    own = [id for id, provider in PROVIDERS.items() if provider.free and id != "local"]
    found = [
        ModelRef(status.provider, name)
        for status in await _distinct_statuses(own, 0.5)
        for name in status.models
        if name not in status.relayed and not name.endswith("cloud")
    ]
    return PREFERRED if PREFERRED in found else next(iter(found), STARTER)


async def list_models() -> list[ModelRef]:
    """The chat models of every provider that answers or has a key."""
    statuses = await _distinct_statuses(provider_ids(), 3)
    return [ModelRef(status.provider, name) for status in statuses for name in status.models]


async def check_provider(id: str, seconds: float) -> Status:
    if id == "local":
        if not is_installed():
            return Status(id, "failing", remedy=NOT_INSTALLED)
        return Status(id, "ready", models=(STARTER.name,))
    try:
        endpoint = find_endpoint(find_provider(id))
    except ModelError as error:
        return Status(id, "failing", remedy=str(error))
    if endpoint.provider.retired:
        return Status(id, "retired", remedy=endpoint.provider.retired)
    if endpoint.provider.needs_key and not endpoint.key:
        return Status(id, "no-key", endpoint.url, remedy=f"Set {endpoint.key_variable}.")
    expires, status = _recent.get(endpoint, (0, None))
    if status is None or time.monotonic() >= expires:
        status = await _ask(endpoint, seconds)
        # A local server's models come and go; a hosted catalogue is large and steady.
        steady = status.state == "ready" and not endpoint.provider.free
        _recent[endpoint] = time.monotonic() + (600 if steady else 5), status
    return status


def forget_statuses() -> None:
    _recent.clear()


async def _distinct_statuses(ids: list[str], seconds: float) -> list[Status]:
    statuses = await asyncio.gather(*(check_provider(id, seconds) for id in ids))
    # llama-server and llama-swap share a default port: one server is offered once.
    swapped = {s.address for s in statuses if s.provider == "llamaswap" and len(s.models) > 1}
    single = {s.address for s in statuses if s.provider == "llamacpp"} - swapped
    doubles = {"llamacpp": swapped, "llamaswap": single}
    return [s for s in statuses if s.address not in doubles.get(s.provider, ())]


async def _ask(endpoint: Endpoint, seconds: float) -> Status:
    from explorer.providers.client import failures
    from explorer.providers.wire import WIRES
    from explorer.providers.wire.base import MISSHAPEN

    provider, url = endpoint.provider, endpoint.url
    try:
        listed = await WIRES[provider.protocol].models(endpoint, seconds)
    except MISSHAPEN:
        return Status(provider.id, "failing", url, remedy=str(failures.wrong_address(endpoint)))
    except ModelError as error:
        if error.kind == "unreachable" and provider.start_hint:
            remedy = f"{provider.start_hint}, or set {provider.variable('BASE_URL')}."
            return Status(provider.id, "not-running", url, remedy=remedy)
        return Status(provider.id, "failing", url, remedy=str(error))
    models = tuple(m.name for m in listed if m.name and not _NOT_FOR_CHAT.search(m.name))
    if models:
        relayed = frozenset(model.name for model in listed if model.relayed)
        return Status(provider.id, "ready", url, models, relayed=relayed)
    is_ollama = provider.protocol == "ollama"
    remedy = f"Run `ollama pull {PREFERRED.name}`." if is_ollama else "Load a chat model."
    return Status(provider.id, "no-models", url, remedy=remedy)
