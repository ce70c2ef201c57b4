"""A trial: the next question, answered under several contexts. One can be adopted."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db import transaction

from compaction import Message, Model, ModelError, Usage, user
from compaction.context.json_values import Json
from compaction.formats.records import from_record, to_record
from explorer.common.errors import Outdated, Refusal
from explorer.common.threads import in_database
from explorer.runs.compare.work import (
    Work,
    answered_turn,
    for_each,
    launch,
    refuse_while_working,
    revising,
)
from explorer.runs.engine import actions, turns
from explorer.runs.engine.answer import Answer
from explorer.runs.files import directory
from explorer.runs.models import Card, Turn
from explorer.runs.store import runs, switches
from explorer.runs.store.baselines import baseline_of
from explorer.runs.store.contexts import Context, turn_context
from explorer.runs.store.records import FULL, Attempt, Comparison, Trial
from explorer.runs.store.setups import open_model

MOST_ATTEMPTS = 6


@dataclass(frozen=True, slots=True)
class _Prepared:
    turn: Turn
    model: Model
    trial: Trial
    contexts: list[tuple[Attempt, tuple[Message, ...]]]


async def try_question(run_id: str, index: int, text: str, keys: Sequence[str]) -> None:
    question, keys = actions.check_question(text), list(dict.fromkeys(keys))
    if not 1 <= len(keys) <= MOST_ATTEMPTS:
        raise Refusal(f"Tick 1 to {MOST_ATTEMPTS} contexts to send it to.")

    work = Work(run_id, index, "try")

    def prepare() -> _Prepared:
        turn = answered_turn(run_id, index)
        model = open_model(turn.run, turn.run.answer_ref)
        contexts = [_attempt(turn, key) for key in keys]
        work.trial = Trial(question=question, attempts=[attempt for attempt, _ in contexts])
        _save(turn, work.trial)
        return _Prepared(turn, model, work.trial, contexts)

    async def perform(work: Work, prepared: _Prepared) -> None:
        work.begin("Answering under each context", len(keys))
        await for_each(
            prepared.contexts,
            lambda pair: _answer(work, prepared, pair[0], (*pair[1], user(question))),
            prepared.turn.run,
            prepared.model,
        )

    await launch(work, prepare, perform)


async def adopt(run_id: str, index: int, key: str, mark: str = "") -> None:
    """Continue from the context of the attempt with this `mark`. Its answer is the next turn."""
    refuse_while_working(run_id, index)
    trial, attempt = _find(await in_database(runs.get_turn, run_id, index), key)

    @transaction.atomic
    def begin(run_id: str, question: str, notices: Sequence[str]) -> tuple[Turn, Context]:
        turn = runs.get_turn(run_id, index)
        if _find(turn, key) != (trial, attempt) or mark not in ("", attempt.mark):
            raise Outdated("Another question has been tried since. Reload the page.")
        if obstacle := obstacle_to(turn, attempt):
            raise Refusal(obstacle)
        if card := _card_of(turn, attempt):
            switches.adopt(card, attempt.parts)
        _refund(runs.get_turn(run_id, index), attempt)
        with revising(turn) as comparison:
            comparison.trial = trial.model_copy(update={"adopted": key})
        transaction.on_commit(partial(directory.update, run_id, index))
        return turns.begin(run_id, question, notices)

    await actions.ask(run_id, trial.question, begin=begin, answering=partial(_Given, attempt))
    await actions.announce(run_id)


def obstacle_to(turn: Turn, attempt: Attempt) -> str:
    """Why this answer can no longer be adopted; empty if it can."""
    if attempt.key == FULL:
        moved_on: bool = turn.run.context != turn.context
        return "The run has moved on from this context. Adopt a baseline instead." * moved_on
    if _card_of(turn, attempt):
        return ""
    return "That baseline has changed since it answered, by a pin or an edit. Try again."


def _card_of(turn: Turn, attempt: Attempt) -> Card | None:
    """The card that gives the context that was sent, even if another has superseded it."""
    cards = turn.cards.filter(probe_id=attempt.key, replacement__isnull=False).order_by("-pk")
    return next((card for card in cards if baseline_of(card).parts == attempt.parts), None)


class _Given(Answer):
    """A trial's stored answer, replayed as a turn without calling the model."""

    def __init__(
        self,
        attempt: Attempt,
        context: Sequence[Message],
        *,
        use_tools: bool,
        publish: Callable[..., None],
    ) -> None:
        super().__init__(context, use_tools=attempt.with_tools, publish=publish)
        self._finished = [from_record(record) for record in attempt.steps]
        self.request = replace(self.request, messages=(*context, *self._finished[:-1]))
        self.usages = [Usage.from_json(usage) for usage in attempt.usages]
        self.notices = attempt.notices
        self.latency_ms, self.first_token_ms = attempt.latency_ms, attempt.first_token_ms

    async def stream_from(self, model: Model) -> None:
        self._publish("delta", delta=self.text)


def _attempt(turn: Turn, key: str) -> tuple[Attempt, tuple[Message, ...]]:
    if key == FULL:
        messages = turn_context(turn).messages
        tokens = turn.sizer.total(messages)
        return Attempt(key=key, label="Full context", tokens=tokens, parts=turn.context), messages
    card = runs.get_card(turn.run_id, turn.index, key)
    baseline = baseline_of(card)
    attempt = Attempt(
        key=card.probe_id,
        label=str(card),
        tokens=baseline.tokens,
        parts=baseline.parts,
        budget=card.probe.options.budget,
    )
    return attempt, baseline.messages


async def _answer(
    work: Work, prepared: _Prepared, attempt: Attempt, messages: Sequence[Message]
) -> None:
    turn = prepared.turn
    answer = Answer(messages, use_tools=turn.run.use_tools, publish=lambda *_, **__: None)
    work.answers[attempt.key] = answer
    outcome = "It was stopped."
    try:
        await answer.stream_from(prepared.model)
        outcome = ""
    except ModelError as error:
        outcome = str(error)
    finally:
        attempt.error = outcome
        attempt.steps = [to_record(message) for message in answer.steps]
        attempt.usages = [usage.to_json() for usage in answer.usages]
        attempt.notices, attempt.with_tools = answer.notices, bool(answer.request.tools)
        attempt.latency_ms, attempt.first_token_ms = answer.latency_ms, answer.first_token_ms
        await asyncio.shield(in_database(_save, turn, prepared.trial, attempt))
        work.advance()


def _save(turn: Turn, trial: Trial, ended: Attempt | None = None) -> None:
    """A trial that has an answer gives way to this one only once this one has an answer too."""
    with revising(turn) as comparison:
        if trial.answered or not (comparison.trial and comparison.trial.answered):
            comparison.trial, comparison.trial_error = trial, ""
        else:
            comparison.trial_error = ended.error if ended else ""
        if ended:
            turns.add_overhead(turn.run_id, turn.index, "try", *_costs(turn, ended))


def _costs(turn: Turn, attempt: Attempt) -> list[Json]:
    usages = map(Usage.from_json, attempt.usages)
    return turns.costs_of(turn.run.answer_ref, usages, attempt.latency_ms)


def _refund(turn: Turn, attempt: Attempt) -> None:
    """The new turn carries this answer's cost from now on, so the trial gives it up."""
    run = turn.run
    for cost in _costs(turn, attempt):
        if (entry := {"purpose": "try", **cost}) in turn.overheads:
            turn.overheads.remove(entry)
            run.cost_usd -= cost.get("costUsd", 0)
            run.unpriced_calls -= "costUsd" not in cost
    turn.save(update_fields=["overheads"])
    run.commit("cost_usd", "unpriced_calls")


def _find(turn: Turn, key: str) -> tuple[Trial, Attempt]:
    trial = Comparison.from_json(turn.comparison).trial
    if trial and trial.adopted:
        raise Refusal("One of these answers is a turn already. Try another question.")
    for attempt in trial.attempts if trial else ():
        if trial and attempt.key == key and attempt.answered:
            return trial, attempt
    raise Refusal("That context has no answer to adopt. Try the question again.")
