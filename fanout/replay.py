"""A probe's request, rebuilt on demand. Storing it would copy the whole history at every turn."""

from collections.abc import AsyncGenerator

from compaction.context.model import Event, Model, Request
from compaction.context.sizes import Sizer
from compaction.context.wrapper import ModelWrapper
from fanout.prefix import Prefix
from fanout.probes import Probe
from fanout.runner import perform


class _Intercepted(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


class _InterceptingModel(ModelWrapper):
    def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        raise _Intercepted(request)


async def first_request(probe: Probe, prefix: Prefix, model: Model, sizer: Sizer) -> Request | None:
    """What the probe would send first, without sending it; `None` if it calls no model."""
    try:
        await perform(probe, prefix, _InterceptingModel(model), sizer)
    except _Intercepted as intercepted:
        return intercepted.request
    return None
