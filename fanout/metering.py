"""The Model that a probe is handed: it schedules every call and records what was really sent."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace
from time import perf_counter

from compaction.context.model import Event, Model, ModelError, Request
from compaction.context.usage import Usage, unreported
from compaction.context.wrapper import ModelWrapper
from fanout.prefix import digest
from fanout.results import ProbeResult
from fanout.scheduler import Scheduler


class MeteredModel(ModelWrapper):
    def __init__(self, model: Model, scheduler: Scheduler, timeout: float) -> None:
        super().__init__(model)
        self._scheduler = scheduler
        self._timeout = timeout
        self._calls: list[tuple[Request, Usage]] = []
        self._began = perf_counter()
        self._queued = 0.0
        self.deadline = asyncio.timeout(timeout)
        """Stands still while the probe waits its turn: a long queue is not a hung probe."""

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        waiting_since = perf_counter()
        queued_before = self._queued

        def on_start() -> None:
            self._queued = queued_before + perf_counter() - waiting_since
            left = self._timeout - self._working_seconds()
            self.deadline.reschedule(asyncio.get_running_loop().time() + left)

        self.deadline.reschedule(None)
        try:
            reply = await self._scheduler.call(self._model, request, on_start)
        except ModelError as error:
            if error.usage:
                self._calls.append((request, error.usage))
            raise
        except asyncio.CancelledError:
            self._calls.append((request, unreported(self.rates())))
            raise
        self._calls.append((request, reply.usage))
        yield reply

    def measure(self, result: ProbeResult) -> ProbeResult:
        """The result with its time, usage and cache figures filled in."""
        prefix = self._scheduler.prefix
        usage = Usage.total(usage for _, usage in self._calls)
        result = replace(
            result,
            model=self.ref,
            usage=usage,
            calls=len(self._calls),
            latency_ms=round(self._working_seconds() * 1000),
            queued_ms=round(self._queued * 1000),
        )
        if not self._calls:
            return result
        first, first_usage = self._calls[0]
        result = replace(result, request_digest=digest(first))
        if not all(prefix.is_shared_by(request) for request, _ in self._calls):
            return result
        overlapped = self._scheduler.schedule == "parallel"
        return replace(
            result,
            shared_prefix=True,
            miss_cause=prefix.miss_cause(first, first_usage, self, overlapped=overlapped),
            cached_share_estimate=prefix.estimate_cached_share(usage, self),
        )

    def _working_seconds(self) -> float:
        return perf_counter() - self._began - self._queued
