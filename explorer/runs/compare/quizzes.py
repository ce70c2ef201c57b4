"""The quiz of a comparison: written from the history once, then taken under every context."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from compaction import Message, Model, ModelError, take_quiz, write_quiz
from compaction.quiz import Question
from explorer.common.errors import Refusal
from explorer.common.threads import in_database
from explorer.runs.compare.work import Work, answered_turn, for_each, launch, revising
from explorer.runs.engine import asides, turns
from explorer.runs.models import Turn
from explorer.runs.store.baselines import baseline_of
from explorer.runs.store.contexts import turn_prefix
from explorer.runs.store.records import FULL, Comparison, Sitting
from explorer.runs.store.setups import Setup, open_model
from fanout.prefix import Prefix
from fanout.probe_model import ProbeModel
from fanout.runner import PROBE_TIMEOUT
from fanout.scheduler import Scheduler

MOST_QUESTIONS = 20

_NO_QUESTIONS = (
    "wrote no question whose answer stands word for word in the conversation."
    " Try again after a longer one, or with a larger fan-out model."
)


@dataclass(frozen=True, slots=True)
class _Exam:
    turn: Turn
    history: Prefix
    comparison: Comparison
    contexts: dict[tuple[Message, ...], list[str]]
    """Those still to be quizzed, with their keys. Equal contexts sit it once."""
    writer: Model
    taker: Model


async def quiz(run_id: str, index: int, count: int | None) -> None:
    """Write `count` new questions; with `None`, ask the old ones wherever they have not been."""
    if count is not None and not 1 <= count <= MOST_QUESTIONS:
        raise Refusal(f"A quiz has 1 to {MOST_QUESTIONS} questions.")

    async def perform(work: Work, exam: _Exam) -> None:
        paper = await _write(work, exam, count) if count else exam.comparison
        if not paper.questions:
            return
        work.begin("Asking under each context", len(paper.questions) * len(exam.contexts))
        await for_each(
            list(exam.contexts),
            lambda messages: _sit(work, exam, paper, messages),
            exam.turn.run,
            exam.taker,
        )

    await launch(Work(run_id, index, "quiz"), lambda: _prepare(run_id, index, count), perform)


def _prepare(run_id: str, index: int, count: int | None) -> _Exam:
    turn = answered_turn(run_id, index)
    run, history = turn.run, turn_prefix(turn)
    cards = [card for card in asides.cards_of(turn, "compare") if card.replacement is not None]
    if not cards:
        raise Refusal("There is nothing to quiz yet. Compare the strategies first.")
    writer, taker = open_model(run, run.fanout_ref), open_model(run, run.answer_ref)
    with revising(turn) as comparison:
        comparison.quiz_error = ""
        comparison.sittings = {k: s for k, s in comparison.sittings.items() if not s.error}
    contexts = defaultdict(list)
    every = {FULL: history.messages} | {c.probe_id: baseline_of(c).messages for c in cards}
    for key, messages in every.items():
        if count or key not in comparison.sittings:
            contexts[messages].append(key)
    return _Exam(turn, history, comparison, contexts, writer, taker)


async def _write(work: Work, exam: _Exam, count: int) -> Comparison:
    """The new questions. A quiz that has scores gives way to them only once they have one too."""

    def save() -> None:
        with revising(exam.turn) as comparison:
            comparison.quiz_error = paper.quiz_error
            if paper.questions and not comparison.is_scored:
                _take_up(comparison, paper)

    paper = Comparison()
    work.begin("Writing questions", 0)
    try:
        async with _admitted(exam.turn, exam.writer, exam.history, 2 * count) as model:
            written = await write_quiz(exam.history.messages, model, count=count)
        paper.questions = [(question.text, question.answer) for question in written.questions]
        paper.discarded = written.discarded
        paper.quiz_error = "" if written.questions else f"{exam.writer.ref} {_NO_QUESTIONS}"
    except ModelError as error:
        paper.quiz_error = str(error)
    await in_database(save)
    return paper


def _take_up(comparison: Comparison, paper: Comparison) -> None:
    if comparison.questions != paper.questions:
        comparison.questions, comparison.sittings = paper.questions, {}
    comparison.discarded, comparison.quiz_error = paper.discarded, ""


async def _sit(work: Work, exam: _Exam, paper: Comparison, messages: tuple[Message, ...]) -> None:
    def save(sitting: Sitting) -> None:
        keys = exam.contexts[messages]
        with revising(exam.turn) as comparison:
            is_new = comparison.questions != paper.questions
            if sitting.error and (is_new or keys[0] in comparison.sittings):
                comparison.quiz_error = sitting.error
                return
            if is_new:
                _take_up(comparison, paper)
            comparison.sittings |= dict.fromkeys(keys, sitting)

    questions = [Question(*pair) for pair in paper.questions]
    prefix = Prefix(messages, exam.history.tools)
    try:
        async with _admitted(exam.turn, exam.taker, prefix, len(questions)) as model:
            score = await take_quiz(
                questions, messages, model, tools=prefix.tools, on_answer=lambda _: work.advance()
            )
        sitting = Sitting(given=[answer.given for answer in score.answers])
    except ModelError as error:
        sitting = Sitting(error=str(error))
    await asyncio.shield(in_database(save, sitting))


@asynccontextmanager
async def _admitted(turn: Turn, model: Model, prefix: Prefix, calls: int) -> AsyncIterator[Model]:
    """The model behind the fan-out's queue. Whatever it is asked counts in the run's cost."""
    scheduler = Scheduler(prefix, Setup.of(turn.run).schedule)
    metered = ProbeModel(model, scheduler, PROBE_TIMEOUT * calls)
    try:
        async with metered.deadline:
            yield metered
    except TimeoutError:
        raise ModelError(f"{model.ref} took too long. Run the quiz again.") from None
    finally:
        costs = turns.costs_of(model.ref, metered.meter.usages, metered.latency_ms)
        await asides.count(turn, "quiz", costs)
