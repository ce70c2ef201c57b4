"""The scheduler, which decides when each call of one fan-out may start."""

import asyncio
import itertools
from typing import Literal, get_args

from compaction.context.meter import Send
from compaction.context.model import (
    Model,
    ModelRef,
    Reply,
    Request,
)
from fanout.admission import Gate, gate_for
from fanout.prefix import Prefix

Schedule = Literal["auto", "parallel", "serial"]
SCHEDULES: tuple[Schedule, ...] = get_args(Schedule)

_fanouts = itertools.count()


class Scheduler:
    def __init__(self, prefix: Prefix, schedule: Schedule) -> None:
        if schedule not in SCHEDULES:
            raise ValueError(f"Unknown schedule {schedule!r}: use {', '.join(SCHEDULES)}.")
        self.prefix = prefix
        self.schedule = schedule
        self._number = next(_fanouts)
        self._own_gate = Gate()
        self._cached_by_leader: dict[ModelRef, asyncio.Event] = {}

    async def call(self, model: Model, request: Request, send: Send) -> Reply:
        """Call `send` when the request may go out, and again if an answer interrupts it."""
        shared = self.prefix.is_shared_by(request)
        if gate := self._gate(model):
            # Any run's sharing calls precede all rebuilt ones, which may evict their prefix.
            return await gate.run((not shared, self._number), send)
        if not shared or not self._needs_leader(model):
            return await send()
        if cached := self._cached_by_leader.get(model.ref):
            await cached.wait()
            return await send()
        self._cached_by_leader[model.ref] = asyncio.Event()
        try:
            return await send()
        finally:
            self.release_followers(model)

    def release_followers(self, model: Model) -> None:
        """Let the calls that wait for the leader go: the prefix is cached, or the leader failed."""
        if cached := self._cached_by_leader.get(model.ref):
            cached.set()

    def _gate(self, model: Model) -> Gate | None:
        if self.schedule == "parallel":
            return None
        if model.traits.admission == "serial":
            return gate_for(model)
        return self._own_gate if self.schedule == "serial" else None

    def _needs_leader(self, model: Model) -> bool:
        cold = model.ref != self.prefix.warm_on
        return self.schedule == "auto" and (cold or model.traits.admission == "leader")
