"""What has been learnt about each model. Models are opened for each turn; this outlives them."""

import re
from dataclasses import dataclass, field
from typing import Literal

Feature = Literal[
    "tools", "thinking-with-tools", "thinking-switch", "schema", "markers",
    "stream-options", "session", "max-tokens", "old-thoughts", "system-role",
]  # fmt: skip

# The first that matches a refusal, and that the request used, is given up.
COMPLAINTS: dict[Feature, re.Pattern[str]] = {
    "thinking-with-tools": re.compile(r"tools with reasoning_effort"),
    "old-thoughts": re.compile(r"invalid .?signature|thinking.{0,40}cannot be modified"),
    "thinking-switch": re.compile(r"think|reasoning|chat_template_kwargs|budget"),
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


@dataclass(slots=True)
class Facts:
    description: Description = field(default_factory=Description)
    fresh_until: float = 0
    refused: set[Feature] = field(default_factory=set)
    seen_thinking: set[bool] = field(default_factory=set)
    """The thinking settings under which it has thought: some models ignore the switch."""


_known: dict[tuple[str, str], Facts] = {}


def facts_for(server: str, name: str) -> Facts:
    return _known.setdefault((server, name), Facts())


def forget_facts() -> None:
    _known.clear()
