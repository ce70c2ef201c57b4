"""Background jobs: work that outlives the request that began it, with progress, stop and recovery.

Each kind of job is a subclass. A kind that sets `cut_off` keeps a note for each job in the data
folder, which is removed when the job ends well, so a failure can be reported after a restart.
Start and stop jobs on the event loop; read them from any thread.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from django.db import DatabaseError

from explorer.common.data_folder import data_dir
from explorer.common.errors import NotFound

logger = logging.getLogger(__name__)

T = TypeVar("T")

STOPPED, INTERRUPTED = "stopped", "interrupted"

_running: set["Job"] = set()


class Job:
    """Stopping cancels only the work marked `stoppable`, never the bookkeeping around it."""

    name: ClassVar[str]
    cut_off: ClassVar[str] = ""
    """What to tell the user if the server ends before the job does."""

    def __init__(self, subject: str = "") -> None:
        self.subject = subject
        """What it works on. It is part of a file name."""
        self.doing, self.done, self.total = "Starting", 0, 0
        self.started_at = datetime.now(UTC)
        self.error = ""
        self.stopped_as: str | None = None
        self._work: asyncio.Task[Any] | None = None
        self._task: asyncio.Task[None] | None = None

    @classmethod
    def running(cls, subject: str | None = None) -> list[Self]:
        jobs = _running.copy()
        return [job for job in jobs if isinstance(job, cls) and subject in (None, job.subject)]

    @property
    def is_running(self) -> bool:
        return self in _running

    def start(self, body: Coroutine[Any, Any, None]) -> None:
        _running.add(self)
        self._write_note("")
        # An empty context: the request's would tie this task to an executor that ends with it.
        self._task = asyncio.create_task(self._guard(body), context=contextvars.Context())

    async def launch(
        self, prepare: Callable[[], Awaitable[T]], perform: Callable[[T], Awaitable[None]]
    ) -> T:
        """Start, and give what `prepare` returned or raised. Both go on if the caller leaves."""
        accepted: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def body() -> None:
            try:
                prepared = await prepare()
            except Exception as error:
                accepted.set_exception(error)
                return
            accepted.set_result(prepared)
            await perform(prepared)

        self.start(body())
        return await asyncio.shield(accepted)

    def begin(self, doing: str, total: int) -> None:
        self.doing, self.done, self.total = doing, 0, total

    def advance(self) -> None:
        self.done += 1

    def fail(self, message: str, kind: str) -> None:
        self.error = message

    def stoppable(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._work = task = asyncio.create_task(work)
        if self.stopped_as:
            task.cancel()
        return task

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T | None:
        await asyncio.wait([task := self.stoppable(work)])
        return None if task.cancelled() else task.result()

    def stop(self, status: str = STOPPED) -> None:
        self.stopped_as = status
        if self._work:
            self._work.cancel()

    async def ended(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    @classmethod
    def note(cls, subject: str = "") -> str:
        """Why the last job on this subject did not finish; empty if it did, or is running."""
        with suppress(OSError):
            if not cls.running(subject):
                return cls._note_file(subject).read_text("utf-8", "replace") or cls.cut_off
        return ""

    @classmethod
    def dismiss(cls, subject: str) -> None:
        with suppress(OSError):
            cls._note_file(subject).unlink()

    @classmethod
    def unfinished(cls) -> dict[str, bool]:
        """The subjects that have a note, and whether the process died with no time to write it."""
        notes = (data_dir() / "jobs").glob(f"{cls.name}-*")
        return {note.name.partition("-")[2]: not note.stat().st_size for note in notes}

    @classmethod
    def _note_file(cls, subject: str) -> Path:
        return data_dir() / "jobs" / f"{cls.name}-{subject}"

    def _write_note(self, text: str) -> None:
        if self.cut_off:
            with suppress(OSError):  # A full disk is reported by the job's own writes.
                (file := self._note_file(self.subject)).parent.mkdir(0o700, exist_ok=True)
                file.write_text(text, "utf-8", "replace")

    async def _guard(self, body: Coroutine[Any, Any, None]) -> None:
        try:
            await body
        except NotFound as error:
            self.fail(str(error), "deleted")
        except (DatabaseError, OSError) as error:
            logger.error("Could not save the %s of %s: %s", self.name, self.subject, error)
            remedy = "Check the disk, then try again."
            self.fail(f"Could not save this {self.name}: {error}. {remedy}", "storage")
        except Exception as error:
            logger.exception("The %s of %s failed", self.name, self.subject)
            self.fail(f"Unexpected {type(error).__name__}: {error}", "bug")
        finally:
            if note := self.cut_off if self.stopped_as == INTERRUPTED else self.error:
                self._write_note(note)
            elif self.cut_off:
                self.dismiss(self.subject)
            self.stop()
            _running.discard(self)


async def stop_all(jobs: Sequence[Job], status: str = STOPPED) -> None:
    for job in jobs:
        job.stop(status)
    for job in jobs:
        await job.ended()


async def drain() -> None:
    """Stop every job of every kind, keeping what each has done, as the server ends."""
    await stop_all(Job.running(), INTERRUPTED)
