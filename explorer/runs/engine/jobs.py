"""Detached tasks: work that outlives the request that began it and can be stopped from another."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from django.db import DatabaseError

from explorer.common.errors import NotFound
from explorer.runs.engine.events import log_of
from explorer.runs.models import Turn

logger = logging.getLogger(__name__)

T = TypeVar("T")

_running: set["Job"] = set()


class Job:
    """Stopping cancels only the model's work, never the bookkeeping around it."""

    def __init__(self, run_id: str, *, answering: bool = False) -> None:
        self.run_id = run_id
        self.answering = answering
        self.turn: int | None = None
        self.log = log_of(run_id)
        self.stopped_as: str | None = None
        self._work: asyncio.Task[Any] | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self, body: Callable[["Job"], Coroutine[Any, Any, None]]) -> None:
        _running.add(self)
        # An empty context: the request's would tie this task to an executor that ends with it.
        self._task = asyncio.create_task(self._guard(body), context=contextvars.Context())

    async def launch(
        self, prepare: Callable[[], Awaitable[T]], perform: Callable[[T], Awaitable[None]]
    ) -> T:
        """Gives what `prepare` returned or raised. Both steps go on if the caller leaves."""
        accepted: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def body(_: Job) -> None:
            try:
                prepared = await prepare()
            except Exception as error:
                accepted.set_exception(error)
                return
            accepted.set_result(prepared)
            await perform(prepared)

        self.start(body)
        return await asyncio.shield(accepted)

    def publish(self, type: str, **data: Any) -> None:
        self.log.publish(type, self.turn, **data)

    def stoppable(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._work = task = asyncio.create_task(work)
        if self.stopped_as:
            task.cancel()
        return task

    def stop(self, status: str = Turn.Status.STOPPED) -> None:
        self.stopped_as = status
        if self._work:
            self._work.cancel()

    async def ended(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def _guard(self, body: Callable[["Job"], Coroutine[Any, Any, None]]) -> None:
        try:
            await body(self)
        except NotFound as error:
            self.publish("error", message=str(error), kind="deleted")
        except (DatabaseError, OSError) as error:
            logger.error("Could not save run %s: %s", self.run_id, error)
            message = f"Could not save this turn: {error}. Check the disk, then ask again."
            self.publish("error", message=message, kind="storage")
        except Exception as error:
            logger.exception("A job of run %s failed", self.run_id)
            self.publish("error", message=f"Unexpected {type(error).__name__}: {error}", kind="bug")
        finally:
            self.stop()
            _running.discard(self)


def jobs_of(run_id: str | None = None) -> list[Job]:
    """Those of one run, or of all."""
    return [job for job in _running if run_id in (None, job.run_id)]


def is_answering(run_id: str) -> bool:
    return any(job.answering for job in jobs_of(run_id))


async def stop_all(jobs: list[Job], status: str = Turn.Status.STOPPED) -> None:
    for job in jobs:
        job.stop(status)
    for job in jobs:
        await job.ended()
