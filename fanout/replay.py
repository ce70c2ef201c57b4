"""Deriving a probe's request again. Storing it would copy the whole history at every turn."""

from collections.abc import AsyncGenerator

from compaction.context.model import Event, Model, Request
from compaction.context.sizes import Sizer
from fanout.metering import MeteredModel
from fanout.prefix import Prefix
from fanout.probes import Probe
from fanout.runner import PROBE_TIMEOUT, perform
from fanout.scheduler import Scheduler


class _Intercepted(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


class _InterceptingModel(MeteredModel):
    def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        raise _Intercepted(request)


async def first_request(probe: Probe, prefix: Prefix, model: Model, sizer: Sizer) -> Request | None:
    """What the probe would send first, without sending it; `None` if it calls no model."""
    intercepting = _InterceptingModel(model, Scheduler(prefix, "auto"), PROBE_TIMEOUT)
    try:
        await perform(probe, prefix, intercepting, sizer)
    except _Intercepted as intercepted:
        return intercepted.request
    return None
