"""The model that reads sessions: which one, how much it is given, and what it has spent."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass
from functools import partial

from compaction import Model, Rates, Request, Sizer
from compaction.context.meter import Meter
from compaction.context.model import Event, Notice, Waiting
from compaction.context.wrapper import ModelWrapper
from explorer import providers
from explorer.runs.store.setups import default_setup
from fanout.admission import when_idle

_EMBEDDED_BUDGET = 1200
"""Tokens a request: the embedded engine may read only fifty a second."""
_ASSUMED_WINDOW = 8192
_KEPT_FREE = 1300
"""Tokens of the window left for the instructions, a reply and its repair."""
_SMALLEST_BUDGET = 200
_ESTIMATE_MARGIN = 1.5
"""Code and logs take more tokens than the estimate says."""


class OverBudget(Exception):
    """The next call could take the spending past the user's limit."""


async def open_reader(name: str | None = None) -> Model:
    """The named model, or the one that a new run would start with."""
    return await providers.open_described(
        name or (await default_setup()).answer_model, thinking=False
    )


def is_embedded(model: Model) -> bool:
    return model.ref.provider == "local"


async def room_for(model: Model, usual: int, chosen: int | None = None) -> int:
    """How many tokens of sessions one request may hold."""
    wanted = chosen or (min(usual, _EMBEDDED_BUDGET) if is_embedded(model) else usual)
    window = await model.window()
    if window is None and chosen:
        return chosen
    fitting = int(((window or _ASSUMED_WINDOW) - _KEPT_FREE) / _ESTIMATE_MARGIN)
    return max(min(wanted, fitting), _SMALLEST_BUDGET)


def price(rates: Rates | None, prompt: float, output: float) -> float | None:
    """The price of these tokens with no cache discount, or `None` if the rates are unknown."""
    return None if rates is None else prompt * rates.input + output * rates.output


@dataclass
class Purse:
    limit: float | None = None
    spent: float = 0
    """A call whose cost is not reported counts as the most that it could have cost."""

    def check(self, cost: float | None) -> None:
        if self.limit is not None and self.spent + (cost or 0) > self.limit:
            raise OverBudget(f"Stopped so as not to spend more than ${self.limit:g}.")


class BackgroundModel(ModelWrapper):
    """A Model whose calls give way to answers, stay within a Purse and are all accounted for."""

    def __init__(self, model: Model, purse: Purse, on_event: Callable[[Event], None]) -> None:
        super().__init__(model)
        self._meter = Meter()
        self.usages = self._meter.usages
        self._purse = purse
        self._on_event = on_event

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        def on_event(event: Event) -> None:
            # One of these comes before a request is sent again with room to think.
            if isinstance(event, Notice | Waiting):
                self._purse.check(self._most_cost(request))
            self._on_event(event)

        self._purse.check(self._most_cost(request))
        earlier = len(self.usages)
        try:
            reply = await self._meter.complete(
                self._model, request, on_event, partial(when_idle, self)
            )
        finally:
            for usage in self.usages[earlier:]:
                cost = self._most_cost(request) if usage.cost_usd is None else usage.cost_usd
                self._purse.spent += cost or 0
        yield reply

    def _most_cost(self, request: Request) -> float | None:
        """A model that thinks may use up the cap, and be asked again with more room."""
        prompt, cap = Sizer(_ESTIMATE_MARGIN).total(request.messages), request.max_tokens or 0
        tries = 2 if (room := self.traits.thinking_room) else 1
        return price(self.rates(), tries * prompt, tries * cap + room)
