"""What is known of a model from its name alone, because no server reports it."""

import re
from collections.abc import Mapping

from explorer.providers.catalog import Provider

SMALL_MODEL_SAMPLING = {"temperature": 0.2, "repeat_penalty": 1.1}
"""SmolLM2 rambles at llama.cpp's 0.8, and loops when it is cooler with no penalty."""

# The first match counts. The Claude figures are from Anthropic's page on prompt caching.
_SHORTEST_CACHED = (
    (r"claude-(haiku-4[.-]5|opus-4[.-][56])(?!\d)|gemini-3", 4096),
    (r"claude-(opus-4[.-]7|mythos-preview|3([.-]5)?-haiku)", 2048),
    (r"claude-((fable|mythos|opus)-5|(sonnet|haiku)-5[.-][5-9](?!\d))", 512),
)


def shortest_cached(provider: Provider, name: str) -> int:
    """The fewest tokens that a prompt needs to be cached."""
    listed = (tokens for family, tokens in _SHORTEST_CACHED if re.search(family, name))
    return provider.min_cached_tokens and next(listed, provider.min_cached_tokens)


def sampling(provider: Provider, name: str) -> Mapping[str, float]:
    """Only the embedded engine is given settings: any other server has its owner's."""
    return SMALL_MODEL_SAMPLING if provider.id == "local" and "smollm2" in name.lower() else {}


def takes_breakpoints(name: str) -> bool:
    """From GPT-5.6, OpenAI caches only up to marked places."""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def is_hosted_by_openai(name: str) -> bool:
    return re.match(r"(ft:)?((chat)?gpt-(?!oss)|o\d|codex)", name) is not None


def never_reasons(name: str) -> bool:
    """OpenAI refuses every reasoning setting for these models."""
    return re.match(r"(ft:)?(chat)?gpt-([34]|5-chat)", name) is not None


def takes_thinking_level(name: str) -> bool:
    """Gemini 3 and later, to which the `-latest` names point, take a level and not a budget."""
    return re.search(r"gemini-([3-9]|[a-z-]+-latest)", name) is not None
