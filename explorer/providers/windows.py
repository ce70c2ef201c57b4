"""Context windows from genai-prices, for providers that do not report their own."""

from functools import lru_cache

_OPENAI_PROMPT_LIMITS = {400_000: 272_000, 1_050_000: 922_000}
"""OpenAI's larger windows include 128,000 tokens of output, which a prompt may not fill."""


@lru_cache(maxsize=256)
def listed_window(price_id: str | None, name: str) -> int | None:
    """The longest prompt that a model takes. With no `price_id`, its name tells its maker.

    The first call is slow, so make it off the event loop.
    """
    from genai_prices.data_snapshot import get_snapshot

    name = name.removeprefix("models/")
    try:
        maker, model = get_snapshot().find_provider_model(name, None, price_id or None, None)
    except LookupError:
        return None
    window = model.context_window
    return _OPENAI_PROMPT_LIMITS.get(window, window) if window and maker.id == "openai" else window
