"""The `Model` that speaks HTTP: it settles what to send, retries, and accounts for every try."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message, user
from compaction.context.model import (
    Event,
    ModelError,
    ModelRef,
    Notice,
    Reply,
    Request,
    TextDelta,
    Traits,
    Waiting,
)
from compaction.context.sizes import estimate_message
from compaction.context.usage import Rates, Usage, unreported
from explorer.common.threads import in_thread
from explorer.providers import prices
from explorer.providers.attempt import attempt
from explorer.providers.catalog import number_setting
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.failures import Failure
from explorer.providers.facts import COMPLAINTS, REFUSED_AS_FAULTS, Feature, facts_for
from explorer.providers.wire import WIRES
from explorer.providers.wire.base import MISSHAPEN, Call, Reader
from explorer.providers.wire.history import tidy
from explorer.providers.wire.openai import cache_marker

THINKING_ROOM = 8192
OLLAMA_WINDOW = 32768
FIRST_DELAY = 0.5
LONGEST_DELAY = 60
LOADING_SECONDS = 300


class HttpModel:
    def __init__(
        self,
        ref: ModelRef,
        endpoint: Endpoint,
        *,
        thinking: bool,
        session_key: str = "",
        window: int | None = None,
    ) -> None:
        self.ref = ref
        self._endpoint = endpoint
        self._provider = provider = endpoint.provider
        self._wire = WIRES[provider.protocol]
        self._facts = facts_for(endpoint.url, ref.name)
        self._thinking = thinking
        self._session_key = session_key
        self._fixed_window = window if provider.protocol == "ollama" else None
        # A local Ollama passes these models on to its maker's servers.
        self._relayed = provider.protocol == "ollama" and (
            ref.name.endswith((":cloud", "-cloud")) or endpoint.origin == "https://ollama.com"
        )
        unlisted_and_local = not (provider.base_url or endpoint.key) and endpoint.is_loopback
        self._free = (provider.free or unlisted_and_local) and not self._relayed

    @property
    def traits(self) -> Traits:
        provider, endpoint = self._provider, self._endpoint
        room = THINKING_ROOM if self._thinks else 0
        if self._relayed:
            return Traits(server=f"{endpoint.origin} cloud", thinking_room=room)
        marked = "cache_control" in cache_marker(provider, self.ref.name)
        return Traits(
            server=endpoint.origin,
            admission="leader" if marked else provider.admission,
            single_cache=provider.single_cache or self._facts.description.slots == 1,
            min_cached_tokens=provider.shortest_cached(self.ref.name),
            on_this_machine=self._free and endpoint.is_loopback,
            thinking_room=room,
        )

    def body(self, request: Request) -> Json:
        return self._wire.body(self._plan(request))

    def rates(self) -> Rates | None:
        if self._free:
            return prices.FREE
        return prices.list_rates(self._provider.price_id, self.ref.name)

    async def window(self) -> int | None:
        await asyncio.gather(self._describe(), self._load_prices())
        with suppress(ModelError):
            if self._fixed_window or self._facts.fresh_until:
                return self._window()
        return None

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        spent: list[Usage] = []
        told: set[str] = set()
        retries, started, repeating = 0, time.monotonic(), False
        while True:
            # These servers' descriptions change what is sent; the others' give only the window.
            if self._provider.protocol != "openai" or self._provider.describes == "props":
                await self._describe()
            call = self._plan(request)
            for notice in self._notices(request, call):
                if notice not in told:
                    told.add(notice)
                    yield Notice(notice)
            reader = self._wire.reader(call)
            try:
                async with aclosing(attempt(self._endpoint, self._wire, reader)) as deltas:
                    async for delta in deltas:
                        if not repeating or isinstance(delta, TextDelta):
                            yield delta
            except Failure as failure:
                if reader.began or reader.usage != Usage():
                    spent.append(await self._priced(reader.usage))
                failure.usage = Usage.total(spent) if spent else None
                if reader.began:  # Trying again would repeat what the user has read.
                    raise
                if self._give_up_feature(failure, request, call):
                    continue
                waited = time.monotonic() - started
                if "loading model" in failure.said.lower() and waited < LOADING_SECONDS:
                    yield Waiting(f"{self._provider.label} is loading {self.ref.name}…")
                    await asyncio.sleep(FIRST_DELAY)
                    continue
                retries += 1
                delay, waiting = self._retry(failure, retries)
                yield waiting
                await asyncio.sleep(delay)
                continue

            message = reader.message()
            for delta in reader.deltas:
                yield delta
            spent.append(await self._priced(reader.usage))
            if message.reasoning or reader.usage.reasoning:
                self._facts.seen_thinking.add(self._thinking)
            usage = Usage.total(spent)
            if reader.filtered:
                raise ModelError(
                    f"{self._provider.label} withheld all or part of the reply "
                    f"({reader.finish}). Reword the question, or pick another model.",
                    "request",
                    usage,
                )
            if message.text.strip() or message.tool_calls or request.max_tokens == 1:
                yield Reply(message, usage, reader.cut_off, reader.usage.prompt)
                return
            if repeating or not reader.cut_off or self._cap(request) == call.max_tokens:
                raise ModelError(self._why_empty(reader, message), "empty", usage)
            repeating = True
            yield Waiting(f"{self.ref.name} thinks before it answers. Asking with more room…")

    def _plan(self, request: Request) -> Call:
        refused, description = self._facts.refused, self._facts.description
        takes_tools = "tools" not in refused and description.takes_tools is not False
        tools = request.tools if takes_tools else ()
        reusable = 0 if "markers" in refused else request.reusable
        messages = request.messages
        if "system-role" in refused:
            messages = tuple(user(m.text) if m.role == "system" else m for m in messages)
        return Call(
            provider=self._provider,
            name=self.ref.name,
            history=tidy(messages, tools=bool(tools), reusable=reusable),
            tools=tools,
            max_tokens=self._cap(request),
            schema=None if "schema" in refused else request.schema,
            thinking_off=not self._thinking and "thinking-switch" not in refused,
            session_key=self._session_key,
            window=self._window(),
            description=description,
            refused=frozenset(refused),
        )

    def _window(self) -> int | None:
        trained = self._facts.description.window
        if self._provider.protocol != "ollama" or self._relayed:
            return trained
        if self._fixed_window:
            return self._fixed_window
        ceiling = number_setting("CONTEXT_EXPLORER_WINDOW", OLLAMA_WINDOW)
        return min(trained or ceiling, ceiling)

    @property
    def _thinks(self) -> bool:
        facts = self._facts
        switched_on = self._thinking or "thinking-switch" in facts.refused
        described = switched_on and bool(facts.description.thinks)
        return described or self._thinking in facts.seen_thinking

    def _cap(self, request: Request) -> int | None:
        facts, cap = self._facts, request.max_tokens
        if cap is None or cap == 1 or not self._thinks:
            return cap
        room = THINKING_ROOM
        if window := self._window():
            # vLLM refuses a cap that the window cannot hold, so the estimate errs high.
            prompt = sum(map(estimate_message, request.messages)) * 3 // 2 + 200 * len(
                request.tools
            )
            room = min(room, max(window - prompt - cap, (window - prompt * 2 // 3 - cap) // 4, 0))
        return min(cap + room, facts.description.max_output or cap + room)

    def _notices(self, request: Request, call: Call) -> list[str]:
        notices = []
        if request.tools and not call.tools:
            notices.append(f"{self.ref} does not take tools, so it was asked without them.")
        if self._thinking and call.tools and "thinking-with-tools" in call.refused:
            notices.append(f"{self.ref} takes tools only with thinking off, so it is off.")
        if not self._thinking and not call.thinking_off:
            notices.append(f"{self.ref} refused to switch thinking off, so it was left as it is.")
        return notices

    def _give_up_feature(self, failure: Failure, request: Request, call: Call) -> bool:
        """Learn what a refusal complains of, if the request can do without it."""
        if failure.kind not in ("request", "server", "config", "missing-model"):
            return False
        used: dict[Feature, bool] = {
            "tools": bool(request.tools),
            "schema": bool(request.schema),
            "thinking-switch": not self._thinking,
        }
        # A name such as qwen3:4b-thinking is no complaint.
        said = re.sub(rf"(?<!\w){re.escape(self.ref.name.lower())}(?!\w)", "", failure.said.lower())
        for feature, complaint in COMPLAINTS.items():
            if failure.kind == "server" and feature not in REFUSED_AS_FAULTS:
                continue
            in_use = used.get(feature, True) and feature not in call.refused
            if in_use and complaint.search(said):
                self._facts.refused.add(feature)
                return True
        return False

    def _retry(self, failure: Failure, number: int) -> tuple[float, Waiting]:
        limit = number_setting("CONTEXT_EXPLORER_RETRIES", 3, minimum=0)
        if not failure.retry or number > limit:
            raise failure
        delay = failure.delay
        if delay is None:
            delay = min(FIRST_DELAY * 2 ** (number - 1) * random.uniform(1, 1.25), LONGEST_DELAY)
        elif delay > LONGEST_DELAY:
            failure.args = (f"{failure} It asks for a wait of {delay:.0f} s.",)
            raise failure
        cause = str(failure).partition(". ")[0]
        return delay, Waiting(f"{cause}. Retry {number} of {limit} in {round(delay, 1):g} s…")

    def _why_empty(self, reader: Reader, message: Message) -> str:
        if reader.cut_off:
            cause = "thought until it ran out of room" if message.reasoning else "ran out of room"
            remedy = "Switch thinking off, or continue from a baseline."
            return f"{self.ref} {cause} and gave no answer. {remedy}"
        if reader.finish.lower() not in ("", "stop", "end_turn"):
            reason = self._endpoint.redact(reader.finish)[:80]
            return f"{self.ref} gave no answer ({reason}). Reword the question, or try again."
        return (
            f"{self.ref} gave an empty answer. Try again. Some servers do this when the context "
            "outgrows the window: if so, continue from a baseline."
        )

    async def _describe(self) -> None:
        facts = self._facts
        if time.monotonic() >= facts.fresh_until:
            try:
                facts.description = await self._wire.describe(self._endpoint, self.ref.name)
            except MISSHAPEN:
                pass
            except ModelError as error:  # The call itself will report a real problem.
                no_such_route = error.kind in ("config", "missing-model")
                if not no_such_route or self._provider.protocol == "ollama":
                    return
            # The user can restart their own server with another model at any time.
            facts.fresh_until = time.monotonic() + (60 if self._free else 3600)

    async def _load_prices(self) -> None:
        if self._provider.price_id:
            await in_thread(self.rates)

    async def _priced(self, usage: Usage) -> Usage:
        if usage.cost_usd is not None:
            return usage
        if self._free or not self._provider.price_id:
            return replace(usage, cost_usd=unreported(self.rates()).cost_usd)
        price_id = self._provider.price_id
        cost = await in_thread(prices.list_cost, price_id, self.ref.name, usage)
        return replace(usage, cost_usd=cost)
