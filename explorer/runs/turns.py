"""The life of a turn in the database, one transaction a step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from compaction.codec import Json, to_record
from compaction.messages import Message
from compaction.usage import Usage
from explorer import limits
from explorer.runs.answer import Answer
from explorer.runs.choosing.evidence import evidence_of
from explorer.runs.contexts import Context, live_context, turn_context
from explorer.runs.errors import Busy, Refusal, TooLarge
from explorer.runs.models import Card, Run, Turn
from explorer.runs.store import as_title, get_run, get_turn, join_context
from fanout import Probe, ProbeResult
from fanout.runner import CUT_OFF

_TIMEABLE_TOKENS = 30
"""Below this, a prompt's reading time is mostly overhead."""


@dataclass(frozen=True, slots=True)
class Fanout:
    """Pending cards and all that is needed to fill them."""

    turn: Turn
    context: Context
    cards: list[Card]


@transaction.atomic
def begin(run_id: str, question: str, notices: Sequence[str] = ()) -> tuple[Turn, Context]:
    """The caller knows that nothing is under way in this run, so any open turn was abandoned."""
    run = get_run(run_id)
    settle(run.turns.filter(index=run.turn_count - 1))
    context = live_context(run)
    turn = Turn.objects.create(
        run=run,
        index=run.turn_count,
        question=question,
        notices=list(notices),
        context=run.context,
        lineage=run.lineage,
        tokens_before=run.context_tokens,
        tokens_after=run.context_tokens,
    )
    run.turn_count += 1
    run.title = run.title or as_title(question)
    run.commit("turn_count", "title")
    return turn, context


def save_draft(turn: Turn, steps: Sequence[Message], text: str) -> None:
    Turn.objects.filter(pk=turn.pk).update(steps=[to_record(m) for m in steps], answer=text)


@transaction.atomic
def fail(turn: Turn, answer: Answer, status: str, error: str = "", kind: str = "") -> None:
    run = _record_answer(turn, answer)
    turn.status, turn.error, turn.error_kind = status, error, kind
    turn.save()
    run.commit()


@transaction.atomic
def accept(turn: Turn, answer: Answer, window: int | None) -> Fanout:
    """Add the answer to the context, and lay out its cards."""
    run = _record_answer(turn, answer)
    before, added = live_context(run), turn.messages
    request = answer.request
    run.calibrate(run.sizer.calibrated(request.messages, request.tools, answer.prompt_size or 0))
    run.window = window or run.window
    if not run.cold_ms_per_token and not any(m.role == "assistant" for m in before.messages):
        run.cold_ms_per_token = _ms_per_token(answer.usages[0])
    turn.calibrate(run.sizer)
    turn.status, turn.with_tools = Turn.Status.PROBING, bool(request.tools)
    turn.tokens_before = run.sizer.total(before.messages)
    turn.tokens_after = run.sizer.total([*before.messages, *added])
    join_context(run, turn, len(added))
    turn.save()
    run.commit()
    probes = [Probe.from_json(probe) for probe in run.probes]
    cards = Card.objects.bulk_create(_card(turn, p, order) for order, p in enumerate(probes))
    context = Context((*before.positions, *turn.positions), (*before.messages, *added))
    return Fanout(turn, context, cards)


@transaction.atomic
def reopen(run_id: str, index: int, probes: Sequence[Probe] | None) -> Fanout:
    """Lay out cards on an earlier turn: these probes, else the skipped ones, else the run's."""
    turn = get_turn(run_id, index)
    if not turn.answered:
        raise Refusal("That turn has no answer to probe. Retry it first.")
    current = {card.probe_id: card for card in turn.current_cards()}
    if probes is None:
        probes = [card.probe for card in current.values() if card.status == Card.Status.SKIPPED]
        probes = probes or [Probe.from_json(probe) for probe in turn.run.probes]
    replaced = [current[probe.id] for probe in probes if probe.id in current]
    if any(card.status == Card.Status.PENDING for card in replaced):
        raise Busy("That probe is still running. Wait for it, or stop it.")
    orders = {probe_id: card.order for probe_id, card in current.items()}
    for probe in probes:
        orders.setdefault(probe.id, len(orders))
    if len(orders) > limits.PROBES_PER_RUN:
        raise TooLarge(f"A turn holds at most {limits.PROBES_PER_RUN} probes. Use a later turn.")
    turn.cards.filter(pk__in=[card.pk for card in replaced]).update(superseded=True)
    cards = Card.objects.bulk_create(_card(turn, probe, orders[probe.id]) for probe in probes)
    turn.run.touch()
    return Fanout(turn, turn_context(turn), cards)


@transaction.atomic
def land(fanout: Fanout, landed: Sequence[tuple[Card, ProbeResult]]) -> None:
    run = get_run(fanout.turn.run_id)
    for card, result in landed:
        kept = None if result.replacement is None else fanout.context.refer(result.replacement)
        card.status, card.replacement = Card.Status.LANDED, kept
        card.result_json = replace(result, replacement=None).to_json()
        card.evidence = evidence_of(fanout.turn, fanout.context, result)
        card.save(update_fields=["status", "replacement", "result_json", "evidence"])
        run.charge(result.usage)
        if result.probe_id == "title" and not run.renamed and CUT_OFF not in result.notes:
            run.title = as_title(result.text) or run.title
        if result.cache_state == "rebuilt" and result.model == run.answer_ref:
            run.cold_ms_per_token = _ms_per_token(result.usage) or run.cold_ms_per_token
    run.commit("cost_usd", "unpriced_calls", "title", "cold_ms_per_token")


@transaction.atomic
def add_overhead(run_id: str, index: int, purpose: str, cost: Json) -> None:
    """Count a call that is neither an answer nor a probe."""
    turn = get_turn(run_id, index)
    turn.overheads.append({"purpose": purpose, **cost})
    turn.save(update_fields=["overheads"])
    turn.run.charge(Usage.from_json(cost))
    turn.run.commit()


@transaction.atomic
def close(fanout: Fanout, *, ends_turn: bool) -> None:
    if waiting := [card.pk for card in fanout.cards if card.status == Card.Status.PENDING]:
        Card.objects.filter(pk__in=waiting).update(status=Card.Status.SKIPPED)
    if ends_turn:
        Turn.objects.filter(pk=fanout.turn.pk).update(status=Turn.Status.COMPLETE)
    fanout.turn.run.touch()


def settle(turns: QuerySet[Turn]) -> None:
    """Close whatever a dead process or a failed write left open among these turns."""
    unfinished = turns.filter(status__in=[Turn.Status.ANSWERING, Turn.Status.PROBING])
    for turn in unfinished:
        turn.status = Turn.Status.COMPLETE if turn.answered else Turn.Status.INTERRUPTED
        turn.save(update_fields=["status"])
        turn.cards.filter(status=Card.Status.PENDING).update(status=Card.Status.SKIPPED)
        turn.run.touch()


def _record_answer(turn: Turn, answer: Answer) -> Run:
    turn.run = run = get_run(turn.run_id)
    usage = Usage.total(answer.usages)
    turn.steps, turn.answer = [to_record(message) for message in answer.steps], answer.text
    turn.notices = [*turn.notices, *answer.notices]
    turn.latency_ms, turn.first_token_ms = answer.latency_ms, answer.first_token_ms
    turn.usage_json = usage.to_json()
    run.charge(usage)
    return run


def _card(turn: Turn, probe: Probe, order: int) -> Card:
    card = Card(turn=turn, order=order, probe_id=probe.id, probe_json=probe.to_json())
    card.pinned_facts = turn.run.pinned_facts if probe.kind == "baseline" else []
    return card


def _ms_per_token(cold: Usage) -> float | None:
    if cold.prompt_ms is None or (cold.prompt or 0) < _TIMEABLE_TOKENS:
        return None
    return cold.prompt_ms / (cold.prompt or 1)
