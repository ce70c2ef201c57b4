"""The Digests that this server is writing. They carry on when a page is closed or reloaded."""

import asyncio
import contextvars
from dataclasses import dataclass

from explorer.digests.builds import Build, Item
from explorer.digests.pipeline import STAGES


@dataclass(frozen=True, slots=True)
class Job:
    build: Build
    task: asyncio.Task[None]

    @property
    def item(self) -> Item:
        return self.build.items[0]

    @property
    def is_running(self) -> bool:
        return not self.task.done()

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each stage, and whether it is done, current or still to come."""
        now = STAGES.index(self.item.stage or STAGES[0])
        states = ["done"] * now + ["current"] + ["ahead"] * len(STAGES)
        return list(zip(STAGES, states, strict=False))


_jobs: dict[int, Job] = {}


def job_of(session_pk: int) -> Job | None:
    """One that is running, or that failed and has not been dismissed."""
    return _jobs.get(session_pk)


def start(build: Build) -> None:
    """Starts a build of one session, unless that session is being digested."""
    key = build.items[0].session.pk
    if (job := job_of(key)) and job.is_running:
        return

    async def work() -> None:
        await build.run()
        if not build.failed:
            _jobs.pop(key, None)

    # An empty context: the request's would tie this task to an executor that ends with it.
    _jobs[key] = Job(build, asyncio.create_task(work(), context=contextvars.Context()))


async def dismiss(session_pk: int) -> None:
    if job := _jobs.pop(session_pk, None):
        job.task.cancel()
        await asyncio.wait([job.task])
