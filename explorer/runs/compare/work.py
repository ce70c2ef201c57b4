"""The long work of a comparison: one detached job at a time on a turn, which tells its progress."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

from django.db import transaction

from compaction import Model
from explorer.common.errors import Busy, Refusal
from explorer.common.threads import in_database
from explorer.runs.engine import actions
from explorer.runs.engine.answer import Answer
from explorer.runs.engine.jobs import Job, jobs_of
from explorer.runs.files import directory
from explorer.runs.models import Run, Turn
from explorer.runs.store import runs
from explorer.runs.store.records import Comparison

T = TypeVar("T")
Kind = Literal["compare", "quiz", "try"]


class Work(Job):
    def __init__(self, run_id: str, index: int, kind: Kind) -> None:
        super().__init__(run_id)
        self.index = index
        self.kind = kind
        self.doing = "Starting"
        self.done = 0
        self.total = 0
        self.answers: dict[str, Answer] = {}
        """A trial's, while they stream."""

    def begin(self, doing: str, total: int) -> None:
        self.doing, self.done, self.total = doing, 0, total

    def advance(self) -> None:
        self.done += 1


def work_on(run_id: str, index: int) -> Work | None:
    return next((j for j in jobs_of(run_id) if isinstance(j, Work) and j.index == index), None)


def refuse_while_working(run_id: str, index: int) -> None:
    if work_on(run_id, index):
        raise Busy("This comparison is still working. Wait for it, or stop it.")


async def launch(
    work: Work, prepare: Callable[[], T], perform: Callable[[Work, T], Coroutine[Any, Any, None]]
) -> None:
    """Returns once `prepare` has been committed, or raises what it raised. `perform` goes on."""
    refuse_while_working(work.run_id, work.index)
    actions.refuse_when_full()
    accepted: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def body(job: Job) -> None:
        try:
            prepared = await in_database(prepare)
        except Exception as error:
            accepted.set_exception(error)
            return
        accepted.set_result(None)
        task = job.stoppable(perform(work, prepared))
        await asyncio.wait([task])
        await in_database(directory.rewrite, work.run_id)
        job.publish("changed")
        if not task.cancelled():
            task.result()

    work.start(body)
    await asyncio.shield(accepted)


def answered_turn(run_id: str, index: int) -> Turn:
    turn = runs.get_turn(run_id, index)
    if not turn.answered:
        raise Refusal("That turn has no answer to compare on. Retry it first.")
    return turn


@contextmanager
def revising(turn: Turn) -> Iterator[Comparison]:
    """The turn's comparison as it is stored now, saved again when the block ends."""
    with transaction.atomic():
        turn.refresh_from_db(fields=["comparison"])
        comparison = Comparison.from_json(turn.comparison)
        yield comparison
        turn.comparison = comparison.to_json()
        turn.save(update_fields=["comparison"])
        turn.run.touch()


async def for_each(
    items: Sequence[T], call: Callable[[T], Awaitable[None]], run: Run, model: Model
) -> None:
    """Together, or in turn on a slot server, where each context would evict the others' cache."""
    if run.schedule == "serial" or (run.schedule == "auto" and model.traits.admission == "serial"):
        for item in items:
            await call(item)
        return

    async def one(item: T) -> None:
        await call(item)

    async with asyncio.TaskGroup() as group:
        for item in items:
            group.create_task(one(item))
