"""The `Model` that speaks HTTP: it sends a planned call, retries, and accounts for every try."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace

from compaction.context.json_values import Json
from compaction.context.messages import Message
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
from compaction.context.usage import Rates, Usage, unreported
from explorer.common.price_list import listed_window
from explorer.common.threads import in_thread
from explorer.providers import prices
from explorer.providers.attempt import attempt
from explorer.providers.catalog import number_setting
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.failures import Failure
from explorer.providers.facts import facts_for
from explorer.providers.families import shortest_cached
from explorer.providers.overflow import refuse_overflow
from explorer.providers.planner import THINKING_ROOM, Planner, refuses_default_cap
from explorer.providers.wire import WIRES
from explorer.providers.wire.base import MISSHAPEN, Reader
from explorer.providers.wire.openai import cache_marker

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
        self.endpoint = endpoint
        self._provider = provider = endpoint.provider
        self._wire = WIRES[provider.protocol]
        self._facts = facts_for(endpoint, ref.name)
        fixed_window = window if provider.protocol == "ollama" else None
        self._planner = Planner(ref, endpoint, self._facts, thinking, session_key, fixed_window)
        unlisted_and_local = not (provider.base_url or endpoint.key) and endpoint.is_loopback
        self._own_server = provider.free or unlisted_and_local

    @property
    def traits(self) -> Traits:
        provider, endpoint = self._provider, self.endpoint
        room = THINKING_ROOM if self._planner.thinks else 0
        if self._planner.relayed:
            return Traits(server=f"{endpoint.origin} cloud", thinking_room=room)
        marked = "cache_control" in cache_marker(provider, self.ref.name)
        return Traits(
            server=endpoint.origin,
            admission="leader" if marked else provider.admission,
            single_cache=provider.single_cache or self._facts.description.slots == 1,
            min_cached_tokens=shortest_cached(provider, self.ref.name),
            on_this_machine=self._free and endpoint.is_loopback,
            thinking_room=room,
        )

    @property
    def has_answered(self) -> bool:
        return self._facts.has_answered

    @property
    def _free(self) -> bool:
        return self._own_server and not self._planner.relayed

    def body(self, request: Request) -> Json:
        return self._wire.body(self._planner.plan(request))

    def rates(self) -> Rates | None:
        if self._free:
            return prices.FREE
        return prices.list_rates(self._provider.price_id, self.ref.name)

    async def window(self) -> int | None:
        await asyncio.gather(self._describe(), self._load_prices())
        window = None
        with suppress(ModelError):
            if self._planner.fixed_window or self._facts.fresh_until:
                window = self._planner.window()
        if window or self._own_server:  # Its owner may have loaded the model with any window.
            return window
        return await in_thread(listed_window, self._provider.price_id, self.ref.name)

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        await refuse_overflow(self, request)
        spent: list[Usage] = []
        told: set[str] = set()
        retries, refused_caps, started, repeating = 0, 0, time.monotonic(), False
        planner, provider = self._planner, self._provider
        while True:
            # These servers' descriptions change what is sent; the others' give only the window.
            if provider.protocol not in ("openai", "responses") or provider.describes == "props":
                await self._describe()
            call = planner.plan(request, refused_caps)
            for notice in planner.notices(request, call):
                if notice not in told:
                    told.add(notice)
                    yield Notice(notice)
            reader = self._wire.reader(call)
            try:
                async with aclosing(attempt(self.endpoint, self._wire, reader)) as deltas:
                    async for delta in deltas:
                        if not repeating or isinstance(delta, TextDelta):
                            yield delta
            except Failure as failure:
                if reader.began or reader.usage != Usage():
                    spent.append(await self._priced(reader.usage))
                failure.usage = Usage.total(spent) if spent else None
                if reader.began:  # Trying again would repeat what the user has read.
                    raise
                if planner.learn_from(failure, request, call):
                    continue
                if refuses_default_cap(failure, request, call):
                    refused_caps += 1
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
            if reader.finish:
                self._facts.has_answered = True
            if message.reasoning or reader.usage.reasoning:
                self._facts.seen_thinking.add(planner.thinking)
            usage = Usage.total(spent)
            if flaw := reader.flaw:
                raise ModelError(f"{provider.label} {flaw}", "request", usage)
            if message.text.strip() or message.tool_calls or request.max_tokens == 1:
                yield Reply(message, usage, reader.cut_off, reader.usage.prompt)
                return
            has_more_room = planner.cap(request) not in (None, call.max_tokens)
            if repeating or not reader.cut_off or not has_more_room:
                raise ModelError(self._why_empty(reader, message), "empty", usage)
            repeating = True
            yield Waiting(f"{self.ref.name} thinks before it answers. Asking with more room…")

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
            reason = self.endpoint.redact(reader.finish)[:80]
            return f"{self.ref} gave no answer ({reason}). Reword the question, or try again."
        return (
            f"{self.ref} gave an empty answer. Try again. Some servers do this when the context "
            "outgrows the window: if so, continue from a baseline."
        )

    async def _describe(self) -> None:
        facts = self._facts
        if time.monotonic() >= facts.fresh_until:
            try:
                facts.description = await self._wire.describe(self.endpoint, self.ref.name)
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
