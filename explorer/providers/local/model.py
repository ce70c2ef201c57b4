"""The `local` provider: an `HttpModel` whose server is started when it is first asked."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from compaction.context.model import Event, ModelError, Request, Traits
from explorer.common.threads import in_thread
from explorer.providers.local.engine import Engine, engine_for, retire_engines
from explorer.providers.model import HttpModel

_POLL_SECONDS = 0.05


class LocalModel(HttpModel):
    @property
    def traits(self) -> Traits:
        # All engines share the processor, so they share a queue. An evicted prompt is kept in
        # memory and comes back, so even one slot is not a single cache.
        return Traits(server="local", admission="serial", on_this_machine=True)

    async def window(self) -> int | None:
        """Unknown until the first question, because finding out would start a download."""
        return self._facts.description.window

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        engine = engine_for(self.ref.name)
        engine.users += 1
        try:
            shown = None
            while engine.endpoint is None:
                if engine.error:
                    raise ModelError(str(engine.error), engine.error.kind)
                if engine.progress != shown:
                    yield (shown := engine.progress)
                await asyncio.sleep(_POLL_SECONDS)
            if shown:
                self._facts.fresh_until = 0
                await in_thread(retire_engines)
            self.endpoint = engine.endpoint
            try:
                async with aclosing(super().stream(request)) as events:
                    async for event in events:
                        yield event
            except ModelError as error:
                if error.kind == "stream" and (death := await _cause_of_death(engine)):
                    raise ModelError(str(death), death.kind, error.usage) from None
                raise
        finally:
            engine.users -= 1


async def _cause_of_death(engine: Engine) -> ModelError | None:
    """The engine's error, after a short wait: its sockets close before it is seen to end."""
    for _ in range(20):
        if engine.error:
            break
        await asyncio.sleep(_POLL_SECONDS)
    return engine.error
