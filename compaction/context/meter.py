"""The record of what model calls used, whether they finished, failed or were stopped."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from compaction.context.model import Event, Model, ModelError, Reply, Request, complete
from compaction.context.usage import Usage, unreported
from compaction.context.wrapper import ModelWrapper

Send = Callable[[], Coroutine[Any, Any, Reply]]


class Meter:
    def __init__(self) -> None:
        self.usages: list[Usage] = []
        """One for each call that reached the model."""

    async def complete(
        self,
        model: Model,
        request: Request,
        on_event: Callable[[Event], None] | None = None,
        queue: Callable[[Send], Awaitable[Reply]] = lambda send: send(),
    ) -> Reply:
        """`queue` decides when to send. A call that is dropped while it waits used nothing."""
        was_sent = False

        async def send() -> Reply:
            nonlocal was_sent
            was_sent = True
            return await complete(model, request, on_event)

        with self.counting_failure(model, lambda: was_sent):
            reply = await queue(send)
        self.usages.append(reply.usage)
        return reply

    @contextmanager
    def counting_failure(self, model: Model, is_under_way: Callable[[], bool]) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            if error.usage:
                self.usages.append(error.usage)
            raise
        except BaseException:
            if is_under_way():  # A call that was dropped midway may still be billed.
                self.usages.append(unreported(model.rates()))
            raise


class MeteredModel(ModelWrapper):
    """A Model with a Meter, to hand to code that makes its own calls."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._meter = Meter()
        self.usages = self._meter.usages

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        has_replied = False
        with self._meter.counting_failure(self, lambda: not has_replied):
            async with aclosing(self._model.stream(request)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        has_replied = True
                        self.usages.append(event.usage)
                    yield event


def cost_floor(usages: Iterable[Usage]) -> float | None:
    """What the priced calls cost, if others leave the total unknown."""
    costs = [usage.cost_usd for usage in usages]
    return (sum(filter(None, costs)) or None) if None in costs else None


def subtotals(usages: Iterable[Usage]) -> list[Usage]:
    """The total of the priced calls, then of the others. One total would lose the known cost."""
    calls = list(usages)
    priced = [usage for usage in calls if usage.cost_usd is not None]
    unpriced = [usage for usage in calls if usage.cost_usd is None]
    return [Usage.total(group) for group in (priced, unpriced) if group]
