"""What has been learnt about each model, kept until the app restarts."""

import re
from dataclasses import dataclass, field
from typing import Literal

from explorer.providers.client.endpoint import Endpoint

Feature = Literal[
    "tools", "thinking-with-tools", "thinking-switch", "schema", "markers",
    "stream-options", "session", "max-tokens", "old-thoughts", "system-role",
    "least-thinking", "summaries", "encrypted-thoughts",
]  # fmt: skip

_THINKING = re.compile(r"think|reasoning|chat_template_kwargs|budget|'(none|low)' is not supported")
# The first that matches a refusal, and that the request used, is given up.
COMPLAINTS: dict[Feature, re.Pattern[str]] = {
    "thinking-with-tools": re.compile(r"tools with reasoning_effort"),
    "old-thoughts": re.compile(r"invalid .?signature|thinking.{0,40}cannot be modified"),
    "encrypted-thoughts": re.compile(r"encrypted.content|of type 'reasoning'|'reasoning' item"),
    "thinking-switch": _THINKING,
    "least-thinking": _THINKING,
    "summaries": re.compile(r"reasoning"),
    "system-role": re.compile(r"system role not supported|developer instruction is not enabled"),
    "markers": re.compile(r"cache_control|prompt_cache_breakpoint"),
    "stream-options": re.compile(r"stream_options"),
    "session": re.compile(r"prompt_cache_key|session_id"),
    "max-tokens": re.compile(r"use .?max_completion_tokens"),
    "schema": re.compile(r"schema|response_?format|output_config|grammar|json mode|structured"),
    "tools": re.compile(
        r"(not|n't|no endpoints found that) support.{0,30}(tool|function)"
        r"|(tool|function).{0,40}(not (supported|enabled|available)|unsupported)"
        r"|(unsupported|unknown|unrecognized).{0,30}tools|--enable-auto-tool-choice|--jinja"
    ),
}
# llama-server refuses these with a 500. Other 500s pass, and must not switch anything off.
REFUSED_AS_FAULTS: set[Feature] = {"tools", "schema", "system-role"}


@dataclass(frozen=True, slots=True)
class Description:
    """What a server says of a model. `None` where it does not."""

    window: int | None = None
    max_output: int | None = None
    takes_tools: bool | None = None
    thinks: bool | None = None
    slots: int | None = None
    thinking_off: str = "disabled"
    """The type of Anthropic's `thinking` that switches it off."""
    relayed: bool = False
    """Whether Ollama passes the model's requests on to a server that is not the user's."""


@dataclass(slots=True)
class Facts:
    description: Description = field(default_factory=Description)
    fresh_until: float = 0
    refused: set[Feature] = field(default_factory=set)
    seen_thinking: set[bool] = field(default_factory=set)
    """The thinking settings under which it has thought: some models ignore the switch."""
    has_answered: bool = False


_known: dict[tuple[str, str, str], Facts] = {}


def facts_for(endpoint: Endpoint, name: str) -> Facts:
    return _known.setdefault((endpoint.url, endpoint.provider.protocol, name), Facts())


def forget_facts() -> None:
    _known.clear()
