"""From a request to the call that one model will accept, given what it has refused so far."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from compaction.context.messages import user
from compaction.context.model import ModelRef, Request
from compaction.context.sizes import estimate_message
from explorer.providers.catalog import number_setting
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.failures import Failure
from explorer.providers.facts import COMPLAINTS, REFUSED_AS_FAULTS, Facts, Feature
from explorer.providers.wire import WIRES
from explorer.providers.wire.base import Call, Thinking
from explorer.providers.wire.history import tidy

THINKING_ROOM = 8192
OLLAMA_WINDOW = 32768

_CAP_COMPLAINT = re.compile(r"max_(new_|completion_)?tokens|in the completion")


@dataclass(frozen=True, slots=True)
class Planner:
    ref: ModelRef
    endpoint: Endpoint
    facts: Facts
    thinking: bool
    session_key: str
    fixed_window: int | None

    def plan(self, request: Request, refused_caps: int = 0) -> Call:
        """`refused_caps` counts the provider's default caps that this request was refused."""
        refused, description = self.facts.refused, self.facts.description
        takes_tools = "tools" not in refused and description.takes_tools is not False
        tools = request.tools if takes_tools else ()
        reusable = 0 if "markers" in refused else request.reusable
        messages = request.messages
        if "system-role" in refused:
            messages = tuple(user(m.text) if m.role == "system" else m for m in messages)
        default_cap = next(iter(self.endpoint.provider.default_caps[refused_caps:]), None)
        return Call(
            provider=self.endpoint.provider,
            name=self.ref.name,
            history=tidy(messages, tools=bool(tools), reusable=reusable),
            tools=tools,
            max_tokens=self.cap(request) or default_cap,
            schema=None if "schema" in refused else request.schema,
            thinking=self._thinking_setting,
            session_key=self.session_key,
            window=self.window(),
            description=description,
            refused=frozenset(refused),
        )

    def window(self) -> int | None:
        trained = self.facts.description.window
        if self.endpoint.provider.protocol != "ollama" or self.relayed:
            return trained
        if self.fixed_window:
            return self.fixed_window
        ceiling = number_setting("CONTEXT_EXPLORER_WINDOW", OLLAMA_WINDOW)
        return min(trained or ceiling, ceiling)

    @property
    def relayed(self) -> bool:
        """Whether this is an Ollama model that runs on Ollama's servers and not the user's."""
        named = self.ref.name.endswith((":cloud", "-cloud"))
        hosted = self.endpoint.origin == "https://ollama.com"
        is_ollama = self.endpoint.provider.protocol == "ollama"
        return is_ollama and (named or hosted or self.facts.description.relayed)

    @property
    def thinks(self) -> bool:
        described = self._thinking_setting != "off" and bool(self.facts.description.thinks)
        return described or self.thinking in self.facts.seen_thinking

    def cap(self, request: Request) -> int | None:
        """The request's output cap, plus room to think if the model thinks."""
        cap = request.max_tokens
        if cap is None or cap == 1 or not self.thinks:
            return cap
        room = THINKING_ROOM
        if window := self.window():
            # vLLM refuses a cap that the window cannot hold, so the estimate errs high.
            tools = 200 * len(request.tools)
            prompt = sum(map(estimate_message, request.messages)) * 3 // 2 + tools
            room = min(room, max(window - prompt - cap, (window - prompt * 2 // 3 - cap) // 4, 0))
        return min(cap + room, self.facts.description.max_output or cap + room)

    def notices(self, request: Request, call: Call) -> Iterator[str]:
        """Where the call departs from what the user asked for."""
        if request.tools and not call.tools:
            yield f"{self.ref} does not take tools, so it was asked without them."
        if self.thinking and call.tools and "thinking-with-tools" in call.refused:
            yield f"{self.ref} takes tools only with thinking off, so it is off."
        if call.thinking == "least":
            yield f"{self.ref} refused to switch thinking off, so it was set to low."
        elif not self.thinking and call.thinking == "usual":
            yield f"{self.ref} refused to switch thinking off, so it was left as it is."

    def learn_from(self, failure: Failure, request: Request, call: Call) -> bool:
        """Whether the refusal names a feature of the call, which later calls will leave out."""
        if failure.kind not in ("request", "server", "config", "missing-model"):
            return False
        responses = self.endpoint.provider.protocol == "responses"
        used: dict[Feature, bool] = {
            "tools": bool(request.tools),
            "schema": bool(request.schema),
            "thinking-switch": not self.thinking,
            "least-thinking": call.thinking == "least",
            "summaries": responses,
            "encrypted-thoughts": responses,
        }
        # A name such as qwen3:4b-thinking is no complaint.
        said = re.sub(rf"(?<!\w){re.escape(self.ref.name.lower())}(?!\w)", "", failure.said.lower())
        for feature, complaint in COMPLAINTS.items():
            if failure.kind == "server" and feature not in REFUSED_AS_FAULTS:
                continue
            in_use = used.get(feature, True) and feature not in call.refused
            if in_use and complaint.search(said):
                self.facts.refused.add(feature)
                return True
        return False

    @property
    def _thinking_setting(self) -> Thinking:
        if self.thinking:
            return "usual"
        if "thinking-switch" not in self.facts.refused:
            return "off"
        has_levels = WIRES[self.endpoint.provider.protocol].has_thinking_levels
        return "least" if has_levels and "least-thinking" not in self.facts.refused else "usual"


def refuses_default_cap(failure: Failure, request: Request, call: Call) -> bool:
    """Whether our default cap was refused. It may fit another prompt, so this is not kept."""
    sent_default = request.max_tokens is None and call.max_tokens is not None
    return sent_default and _CAP_COMPLAINT.search(failure.said) is not None
