"""The Model that a probe is handed: it queues, times and meters the probe's calls."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace
from time import perf_counter

from compaction.context.meter import Meter, Send, cost_floor
from compaction.context.model import Event, Model, ReasoningDelta, Reply, Request, TextDelta
from compaction.context.usage import Usage
from compaction.context.wrapper import ModelWrapper
from fanout.prefix import digest
from fanout.results import ProbeResult
from fanout.scheduler import Scheduler


class ProbeModel(ModelWrapper):
    def __init__(self, model: Model, scheduler: Scheduler, timeout: float) -> None:
        super().__init__(model)
        self.meter = Meter()
        self.deadline = asyncio.timeout(timeout)
        """Stands still while the probe waits its turn: a long queue is not a hung probe."""
        self._scheduler = scheduler
        self._timeout = timeout
        self._requests: list[Request] = []
        self._began = perf_counter()
        self._queued = 0.0

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        waiting_since, queued_before = perf_counter(), self._queued
        is_shared = self._scheduler.prefix.is_shared_by(request)

        def on_event(event: Event) -> None:
            if is_shared and isinstance(event, TextDelta | ReasoningDelta):
                self._scheduler.release_followers(self)

        async def timed(send: Send) -> Reply:
            self._queued = queued_before + perf_counter() - waiting_since
            left = self._timeout - self.latency_ms / 1000
            self.deadline.reschedule(asyncio.get_running_loop().time() + left)
            try:
                return await send()
            except asyncio.CancelledError:
                if not self.deadline.expired():  # It gave way to an answer, and queues again.
                    self.deadline.reschedule(None)
                raise

        async def queue(send: Send) -> Reply:
            return await self._scheduler.call(self, request, lambda: timed(send))

        self.deadline.reschedule(None)
        try:
            reply = await self.meter.complete(self._model, request, on_event, queue)
        finally:
            if len(self.meter.usages) > len(self._requests):
                self._requests.append(request)
        yield reply

    def measure(self, result: ProbeResult) -> ProbeResult:
        """The result with its time, usage and cache figures filled in."""
        prefix = self._scheduler.prefix
        usage = Usage.total(self.meter.usages)
        result = replace(
            result,
            model=self.ref,
            usage=usage,
            cost_floor=cost_floor(self.meter.usages),
            calls=len(self._requests),
            latency_ms=self.latency_ms,
            queued_ms=round(self._queued * 1000),
        )
        if not self._requests:
            return result
        first, first_usage = self._requests[0], self.meter.usages[0]
        result = replace(result, request_digest=digest(first))
        if not all(map(prefix.is_shared_by, self._requests)):
            return result
        overlapped = self._scheduler.schedule == "parallel"
        return replace(
            result,
            shared_prefix=True,
            miss_cause=prefix.miss_cause(first, first_usage, self, overlapped=overlapped),
            cached_share_estimate=prefix.estimate_cached_share(usage, self),
        )

    @property
    def latency_ms(self) -> int:
        """The time so far, less that spent in the queue."""
        return round((perf_counter() - self._began - self._queued) * 1000)
