"""The job of a comparison: its baselines, its quiz or a trial. A turn has one at a time."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar

from django.db import transaction

from compaction import Model
from explorer.common.errors import Busy, NotFound, Refusal
from explorer.common.threads import in_database
from explorer.runs.engine import actions, turns
from explorer.runs.engine.answer import Answer
from explorer.runs.engine.jobs import RunJob
from explorer.runs.files import directory
from explorer.runs.models import Run, Turn
from explorer.runs.store import runs
from explorer.runs.store.records import Comparison, Trial

T = TypeVar("T")
Kind = Literal["compare", "quiz", "try"]


class Work(RunJob):
    name = "comparison"
    cut_off = "The server stopped during a comparison on this turn. Run it again to finish it."

    index: int

    def __init__(self, run_id: str, index: int, kind: Kind, *, with_model: bool = True) -> None:
        super().__init__(run_id)
        self.subject = f"{run_id}.{index}.{'model' if with_model else 'free'}"
        self.index, self.kind = index, kind
        self.trial: Trial | None = None
        """Shown in place of the stored one while it is being answered."""
        self.answers: dict[str, Answer] = {}
        """The trial's, while they stream."""


def work_on(run_id: str, index: int) -> Work | None:
    return next((w for w in Work.running() if (w.run_id, w.index) == (run_id, index)), None)


def recover() -> None:
    """Say on its turn that a comparison was cut off. A killed one's last calls are uncounted."""
    for subject, was_killed in Work.unfinished().items():
        run_id, index, spending = subject.rsplit(".", 2)
        with suppress(NotFound), transaction.atomic():
            turn = runs.get_turn(run_id, int(index))
            turn.notices = list(dict.fromkeys([*turn.notices, Work.cut_off]))
            turn.save(update_fields=["notices"])
            turn.run.touch()
            refs = (turn.run.answer_ref, turn.run.fanout_ref)
            is_paid = any(turns.abandoned(ref).cost_usd is None for ref in refs)
            if was_killed and spending == "model" and is_paid:
                turns.add_overhead(run_id, turn.index, "compare", {})
        Work.dismiss(subject)


def refuse_while_working(run_id: str, index: int) -> None:
    if work_on(run_id, index):
        raise Busy("This comparison is still working. Wait for it, or stop it.")


async def launch(
    work: Work, prepare: Callable[[], T], perform: Callable[[Work, T], Coroutine[Any, Any, None]]
) -> None:
    """Returns once `prepare` has been committed, or raises what it raised. `perform` goes on."""
    refuse_while_working(work.run_id, work.index)
    actions.refuse_when_full()

    async def finish(prepared: T) -> None:
        try:
            await work.unless_stopped(perform(work, prepared))
        finally:
            await in_database(directory.update, work.run_id, work.index)
            work.publish("changed")

    await work.launch(lambda: in_database(prepare), finish)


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
    items: Sequence[T], call: Callable[[T], Coroutine[Any, Any, None]], run: Run, model: Model
) -> None:
    """Call for all items at once, or in turn on a slot server, to keep each one's cache."""
    if run.schedule == "serial" or (run.schedule == "auto" and model.traits.admission == "serial"):
        for item in items:
            await call(item)
        return
    async with asyncio.TaskGroup() as group:
        for item in items:
            group.create_task(call(item))
