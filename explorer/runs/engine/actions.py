"""What can be done to a run while the server is up. Pages and the API both go through here."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from django.db import DatabaseError

from compaction.context.json_values import Json
from compaction.context.messages import user
from compaction.context.model import ModelError
from compaction.formats.records import to_record
from explorer.common import limits
from explorer.common.errors import Busy, NotFound, Overloaded, Refusal, TooLarge
from explorer.common.events import EventLog, log_of
from explorer.common.jobs import stop_all
from explorer.common.threads import in_database, in_thread
from explorer.runs.engine import automatic, turns
from explorer.runs.engine.answer import Answer
from explorer.runs.engine.jobs import RunJob, is_answering, jobs_of, turns_under_way
from explorer.runs.engine.probes import fan_out
from explorer.runs.engine.unsaved import Unsaved
from explorer.runs.files import directory
from explorer.runs.models import Run, Turn
from explorer.runs.store import runs
from explorer.runs.store.contexts import Context
from explorer.runs.store.setups import open_model
from fanout import Probe

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

DRAFT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Asked:
    """A committed question, and where to follow its turn."""

    index: int
    log: EventLog
    cursor: int


def check_question(text: str) -> str:
    """The question as it will be stored: with no blank lines around it, but still indented."""
    encoded = re.sub(r"\A\s*\n", "", text.rstrip()).encode(errors="replace")
    if not encoded:
        raise Refusal("Type a question first.")
    if len(encoded) > limits.QUESTION_BYTES:
        megabytes = limits.QUESTION_BYTES / 2**20
        raise TooLarge(f"A question can be {megabytes:g} MB at most. Send it in parts.")
    return encoded.decode().replace("\r\n", "\n")


async def ask(
    run_id: str,
    text: str,
    *,
    notices: Sequence[str] = (),
    begin: Callable[[str, str, Sequence[str]], tuple[Turn, Context]] = turns.begin,
    answering: Callable[..., Answer] = Answer,
) -> Asked:
    """Commit the question and start its turn, which goes on whatever becomes of the caller.

    A comparison passes its own `begin` and `answering` to turn a trial's answer into a turn.
    """
    question = check_question(text)
    _refuse_while_answering(run_id)
    refuse_when_full()
    earlier = jobs_of(run_id)
    job = RunJob(run_id, answering=True)

    async def commit() -> tuple[Asked, Turn, Context]:
        await stop_all(earlier)
        await Unsaved.save_all(run_id)
        turn, context = await in_database(begin, run_id, question, notices)
        job.turn = job.index = turn.index
        return Asked(turn.index, job.log, job.log.end), turn, context

    asked, *_ = await job.launch(commit, lambda begun: _take_turn(job, *begun[1:], answering))
    return asked


async def probe(run_id: str, index: int, probes: Sequence[Probe] | None = None) -> RunJob:
    """Run probes on an answered turn: these, else those it skipped, else the run's set."""
    refuse_when_full()
    job = RunJob(run_id, index)

    async def fill(fanout: turns.Fanout) -> None:
        try:
            await fan_out(job, fanout, ends_turn=False)
        finally:
            await in_database(directory.update, run_id, index)
        job.publish("fanout-complete")

    await job.launch(lambda: in_database(turns.reopen, run_id, index, probes), fill)
    return job


async def stop(run_id: str) -> None:
    if jobs := jobs_of(run_id):
        await stop_all(jobs)
    else:  # A turn whose end could not be saved still looks under way.
        await Unsaved.save_all(run_id)
        await _announced(run_id, lambda: _settle_newest(run_id))


def _settle_newest(run_id: str) -> None:
    run = runs.get_run(run_id)
    turns.settle(run.turns.all())
    directory.update(run_id, *range(run.turn_count)[-1:])


async def create(function: Callable[P, Run], *args: P.args, **kwargs: P.kwargs) -> Run:
    """Make a run with a store function, and write its run directory."""
    # Not on the database's thread: a new run may be huge, and has no earlier change to wait for.
    run = await in_thread(function, *args, **kwargs)
    await in_thread(directory.rewrite, run.id)
    return run


async def change(
    function: Callable[Concatenate[str, P], T], run_id: str, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Apply a store function to a run, update its run directory, and tell its pages.

    The function may change the run's own row and add switches, but no turn or card.
    """
    under_way = turns_under_way(run_id)

    def apply() -> T:
        outcome = function(run_id, *args, **kwargs)
        directory.update(run_id, *under_way)
        return outcome

    return await _announced(run_id, apply)


async def switch(
    function: Callable[Concatenate[str, P], T], run_id: str, *args: P.args, **kwargs: P.kwargs
) -> T:
    """As `change`, for a change of the live context. It is refused during an answer."""
    _refuse_while_answering(run_id)
    return await change(function, run_id, *args, **kwargs)


async def charge(run_id: str, index: int, purpose: str, costs: Sequence[Json]) -> None:
    """Add to a turn's overheads the calls that were made for it outside any job of its run."""

    def apply() -> None:
        turns.add_overhead(run_id, index, purpose, *costs)
        directory.update(run_id, index)

    await _announced(run_id, apply)


async def delete(run_id: str) -> None:
    await stop_all(jobs_of(run_id))
    await _announced(run_id, lambda: runs.get_run(run_id).delete())


async def announce(run_id: str) -> None:
    """Have the run's open pages drawn again."""
    log_of(run_id).publish("changed")


async def _announced(run_id: str, write: Callable[[], T]) -> T:
    """Write, then tell the run's pages. Both happen even if the caller is cancelled."""

    async def write_and_tell() -> T:
        outcome = await in_database(write)
        await announce(run_id)
        return outcome

    return await asyncio.shield(write_and_tell())


async def _take_turn(
    job: RunJob, turn: Turn, context: Context, answering: Callable[..., Answer]
) -> None:
    run = turn.run
    job.publish("answer-start", turnIndex=turn.index)
    messages = (*context.messages, user(turn.question))
    answer = answering(messages, use_tools=run.use_tools, publish=job.publish)

    async def stream() -> int | None:
        model = open_model(run, run.answer_ref)
        await answer.stream_from(model)
        return await model.window()

    work = job.stoppable(stream())
    while not (await asyncio.wait([work], timeout=DRAFT_SECONDS))[0]:
        if steps := answer.steps:
            with suppress(DatabaseError):  # There may be room again by the time that it ends.
                await in_database(turns.save_draft, turn, steps, answer.text)

    if work.cancelled() or work.exception():
        status, message, kind = _failure(job, work)
        error = "" if work.cancelled() else message
        with _keeping(turn, answer):
            await in_database(turns.fail, turn, answer, status, error, kind)
        await in_database(directory.update, run.id, turn.index)
        job.answering = False
        job.fail(message, kind)
        return
    with _keeping(turn, answer):
        fanout = await in_database(turns.accept, turn, answer, work.result())
    job.answering = False
    job.publish("answer", text=turn.answer)
    try:
        await fan_out(job, fanout, ends_turn=True)
        if fanout.turn.run.compact_at:
            await automatic.compact_if_due(job, turn.index)
    finally:
        await in_database(directory.update, run.id, turn.index)
    job.publish("turn-complete")


@contextmanager
def _keeping(turn: Turn, answer: Answer) -> Iterator[None]:
    """If the answer's ending cannot be saved, hold its text, to become an interrupted turn."""
    try:
        yield
    except NotFound:
        raise
    except Exception as error:
        status = Turn.Status.INTERRUPTED
        why = f"This answer could not be saved ({error}), so it is not in the context."

        def save() -> None:
            stored = runs.get_turn(turn.run_id, turn.index)  # The failed write changed `turn`.
            turns.fail(stored, answer, status, why, "storage")

        steps = [to_record(message) for message in answer.steps]
        remedy = "Check the disk: its text is stored as soon as there is room."
        Unsaved.hold(turn, save, status=status, steps=steps, error=f"{why} {remedy}")
        raise


def _failure(job: RunJob, work: asyncio.Task[int | None]) -> tuple[str, str, str]:
    """The status, message and kind of an answer that did not finish."""
    if work.cancelled():
        status = job.stopped_as or Turn.Status.INTERRUPTED
        return status, f"The answer was {status}.", str(status)
    error = work.exception()
    if isinstance(error, ModelError):
        return Turn.Status.FAILED, str(error), error.kind
    logger.error("An answer of run %s failed", job.run_id, exc_info=error)
    return Turn.Status.FAILED, f"Unexpected {type(error).__name__}: {error}", "bug"


def _refuse_while_answering(run_id: str) -> None:
    if is_answering(run_id):
        raise Busy("This run is still answering. Wait for it, or stop it.")


def refuse_when_full() -> None:
    if len(RunJob.running()) >= limits.TURNS_IN_FLIGHT:
        raise Overloaded(f"{limits.TURNS_IN_FLIGHT} turns are under way. Wait for one to end.")
