"""Opens any provider's model as the `Model` that probes and strategies call.

The HTTP client is imported late, since most commands call no model.
"""

from dataclasses import replace

from compaction.context.model import Model, ModelError, ModelRef
from compaction.context.usage import Rates
from explorer.common.threads import in_thread
from explorer.providers.catalog import NO_THINKING, find_provider
from explorer.providers.client.endpoint import Endpoint, find_endpoint
from explorer.providers.discovery import STARTER, default_model, forget_statuses, list_models
from explorer.providers.facts import forget_facts
from explorer.providers.local.engine import stop_engines

__all__ = ["STARTER", "default_model", "list_models", "open_model", "shutdown"]


def open_model(
    ref: ModelRef | str,
    *,
    thinking: bool = True,
    session_key: str = "",
    window: int | None = None,
) -> Model:
    """A model by its `provider/model` name. Nothing is contacted until it is asked.

    `thinking=False` switches thinking off; otherwise the model does as it does by default.
    `session_key` keeps one conversation on one cache at providers that route by it.
    `window` fixes Ollama's `num_ctx`: pass what `await model.window()` first returned.
    """
    from explorer.providers.local.model import LocalModel
    from explorer.providers.model import HttpModel
    from explorer.providers.openai_model import OpenAIModel

    if isinstance(ref, str):
        try:
            ref = ModelRef.parse(ref)
        except ValueError as error:
            raise ModelError(str(error), "config") from None
    provider = find_provider(ref.provider)
    thinking = thinking and not ref.provider.endswith(NO_THINKING)
    if provider.id == "local":
        return LocalModel(ref, Endpoint(provider, ""), thinking=thinking)
    endpoint = find_endpoint(provider)
    model = HttpModel(ref, endpoint, thinking=thinking, session_key=session_key, window=window)
    if provider.protocol != "responses":
        return model
    chat = replace(endpoint, provider=replace(provider, protocol="openai"))
    return OpenAIModel(model, HttpModel(ref, chat, thinking=thinking, session_key=session_key))


def rates_of(ref: ModelRef) -> Rates | None:
    """A model's prices; `None` if they are unknown or its provider is no longer set up."""
    try:
        return open_model(ref).rates()
    except ModelError:
        return None


async def open_described(ref: ModelRef | str, *, thinking: bool = True) -> Model:
    return await described(open_model(ref, thinking=thinking))


async def described(model: Model) -> Model:
    """The model, once its traits and rates can be trusted for consent before its first call.

    Only Ollama's server can say whether a model runs on it or is relayed to the cloud.
    """
    if find_provider(model.ref.provider).protocol == "ollama":
        await model.window()
    return model


async def shutdown() -> None:
    """Close this event loop's connections and end the embedded engines."""
    from explorer.providers.client.transport import close_connections

    await close_connections()
    await in_thread(stop_engines)
    forget_facts()
    forget_statuses()
