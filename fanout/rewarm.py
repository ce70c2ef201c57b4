"""The re-warm: a call that restores a conversation's cache after a rebuilt probe evicted it."""

from collections.abc import Iterable
from time import perf_counter

from compaction.context.json_values import Json
from compaction.context.messages import user
from compaction.context.model import Model, Reply, Request, complete
from fanout.prefix import Prefix
from fanout.results import ProbeResult
from fanout.scheduler import Scheduler


def was_evicted(model: Model, results: Iterable[ProbeResult]) -> bool:
    """Whether these probes left `model`'s only cache holding another prompt."""
    return model.traits.single_cache and any(
        result.cache_state == "rebuilt" and result.model == model.ref for result in results
    )


async def rewarm(model: Model, prefix: Prefix) -> Json:
    """Have the model read the conversation now, so the next answer need not. Returns its cost."""
    request = Request(
        (*prefix.messages, user(".")), prefix.tools, max_tokens=1, reusable=len(prefix.messages)
    )
    starts: list[float] = []

    async def send() -> Reply:
        starts.append(perf_counter())
        return await complete(model, request)

    reply = await Scheduler(prefix, "auto").call(model, request, send)
    return reply.usage.to_json() | {"latencyMs": round((perf_counter() - starts[-1]) * 1000)}
