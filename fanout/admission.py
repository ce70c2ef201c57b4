"""The queue of a slot server: one call at a time, in the order that keeps its cache warm."""

import asyncio
import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from compaction.context.model import Model

T = TypeVar("T")
Rank = tuple[int, int]

_LAST: Rank = (9, 0)


class Gate:
    """Runs calls one at a time, lowest rank first, and gives way to answers."""

    def __init__(self) -> None:
        self._queue: list[tuple[Rank, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._taken = False
        self._call: asyncio.Task[Any] | None = None
        self._answers = 0

    async def run(self, rank: Rank, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """The result of `start()`, which is started afresh if an answer interrupts it."""
        arrival = next(self._arrivals)
        while True:
            await self._enter(rank, arrival)
            try:
                if self._answers:
                    continue
                self._call = call = asyncio.create_task(start())
                return await call
            except asyncio.CancelledError:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            finally:
                self._leave()

    @contextmanager
    def reserved(self) -> Iterator[None]:
        self._answers += 1
        if self._call:
            self._call.cancel()
        try:
            yield
        finally:
            self._answers -= 1
            self._admit()

    async def _enter(self, rank: Rank, arrival: int) -> None:
        loop = asyncio.get_running_loop()
        admitted: asyncio.Future[None] = loop.create_future()
        heapq.heappush(self._queue, (rank, arrival, admitted))
        # Deferred, so that calls which start together are all ranked before one is chosen.
        loop.call_soon(self._admit)
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self._leave()
            raise

    def _leave(self) -> None:
        self._taken, self._call = False, None
        self._admit()

    def _admit(self) -> None:
        while self._queue and not self._taken and not self._answers:
            *_, admitted = heapq.heappop(self._queue)
            if not admitted.cancelled():
                self._taken = True
                admitted.set_result(None)


_gates: WeakKeyDictionary[asyncio.AbstractEventLoop, defaultdict[str, Gate]] = WeakKeyDictionary()


def gate_for(model: Model) -> Gate:
    """The gate that every fan-out on this model's server shares."""
    return _gate(model.traits.server)


@contextmanager
def answering(model: Model) -> Iterator[None]:
    """During an answer, pause background calls, and on a one-request server probes too."""
    probes_held = gate_for(model).reserved() if model.traits.single_cache else nullcontext()
    with _idle_gate(model).reserved(), probes_held:
        yield


async def when_idle(model: Model, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Make a background call. On a slot server it waits for probes and yields to answers."""
    if model.traits.admission != "serial" and not model.traits.single_cache:
        return await start()
    return await _idle_gate(model).run(_LAST, lambda: gate_for(model).run(_LAST, start))


def _idle_gate(model: Model) -> Gate:
    return _gate(f"{model.traits.server} idle")


def _gate(name: str) -> Gate:
    return _gates.setdefault(asyncio.get_running_loop(), defaultdict(Gate))[name]
