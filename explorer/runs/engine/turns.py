"""The database writes of a turn, from its question to its last card. Each is one transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.meter import subtotals
from compaction.context.model import ModelRef
from compaction.context.usage import Usage, unreported
from compaction.formats.records import to_record
from compaction.registry import free_strategy_ids
from explorer.common import limits
from explorer.common.errors import Busy, Refusal, TooLarge
from explorer.providers import rates_of
from explorer.runs.engine import calibration
from explorer.runs.engine.answer import Answer
from explorer.runs.engine.evidence import evidence_of
from explorer.runs.models import Card, Run, Turn
from explorer.runs.store.cards import keep_last_good, save_results
from explorer.runs.store.contexts import Context, extend_history, live_context, turn_context
from explorer.runs.store.runs import as_title, get_run, get_turn, join_context
from explorer.tools import TOOL_SPECS
from fanout import Probe, ProbeResult
from fanout.prefix import Prefix
from fanout.runner import CUT_OFF


@dataclass(frozen=True, slots=True)
class Fanout:
    """Pending cards and all that is needed to fill them."""

    turn: Turn
    context: Context
    cards: list[Card]

    @property
    def prefix(self) -> Prefix:
        """The turn's context as a prefix. It can be warm only after the newest answer."""
        turn, run = self.turn, self.turn.run
        is_newest = not turn.is_seed and turn.context == run.context
        tools = TOOL_SPECS if turn.with_tools else ()
        return Prefix(self.context.messages, tools, run.answer_ref if is_newest else None)

    def fill(self, card: Card, result: ProbeResult) -> None:
        kept = None if result.replacement is None else self.context.refer(result.replacement)
        card.status, card.replacement = Card.Status.LANDED, kept
        card.result_json = replace(result, replacement=None).to_json()
        card.evidence = evidence_of(self.turn, self.context, result)


@transaction.atomic
def begin(run_id: str, question: str, notices: Sequence[str] = ()) -> tuple[Turn, Context]:
    """Store a question as a new turn. Nothing may be under way, so an open turn is settled."""
    run = get_run(run_id)
    if run.turn_count:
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
    turn.notices += calibration.learn_size(run, before, answer)
    calibration.learn_speed_from_answer(run, before, answer)
    run.window = window or run.window
    turn.calibrate(run.sizer)
    turn.status, turn.with_tools = Turn.Status.PROBING, bool(answer.request.tools)
    turn.tokens_before = run.sizer.total(before.messages)
    turn.tokens_after = run.sizer.total([*before.messages, *added])
    extend_history(run, added)
    join_context(run, turn, len(added))
    turn.save()
    run.commit()
    probes = [Probe.from_json(probe) for probe in run.probes]
    cards = Card.objects.bulk_create(_card(turn, p, order) for order, p in enumerate(probes))
    context = Context((*before.positions, *turn.positions), (*before.messages, *added))
    return Fanout(turn, context, cards)


def probes_due(turn: Turn) -> list[Probe]:
    """The probes that the turn skipped, or else the run's set."""
    skipped = [card.probe for card in turn.current_cards() if card.status == Card.Status.SKIPPED]
    return skipped or [Probe.from_json(probe) for probe in turn.run.probes]


@transaction.atomic
def reopen(run_id: str, index: int, probes: Sequence[Probe] | None) -> Fanout:
    """Lay out cards on an earlier turn: these probes, or else those that are due."""
    turn = get_turn(run_id, index)
    if not turn.answered:
        raise Refusal("That turn has no answer to probe. Retry it first.")
    current = {card.probe_id: card for card in turn.current_cards()}
    if probes is None:
        probes = probes_due(turn)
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
        fanout.fill(card, result)
    save_results([card for card, _ in landed])
    for card, result in landed:
        keep_last_good(card)
        run.charge(result.usage)
        if result.probe_id == "title" and not run.renamed and CUT_OFF not in result.notes:
            run.title = as_title(result.text) or run.title
        calibration.learn_speed_from_probe(run, result)
    run.commit("cost_usd", "unpriced_calls", "title", "cold_ms_per_token")
    for _, result in landed:
        purpose = f"finished calls of {result.label}"
        add_overhead(run.id, fanout.turn.index, purpose, *finished_calls(result))


def finished_calls(result: ProbeResult) -> list[Json]:
    """As an overhead, the known cost of a probe whose own total a cut call has left unknown."""
    return costs_of(result.model, [Usage(cost_usd=result.cost_floor)] if result.cost_floor else [])


def costs_of(model: ModelRef, usages: Iterable[Usage], latency_ms: int | None = None) -> list[Json]:
    """Calls as overheads, with those of a known cost apart from the rest."""
    return [
        usage.to_json() | known(model=model.to_json(), latencyMs=None if later else latency_ms)
        for later, usage in enumerate(subtotals(usages))
    ]


def add_overhead(run_id: str, index: int, purpose: str, *costs: Json) -> None:
    """Count calls that belong to neither an answer nor a landed probe."""
    if not costs:
        return
    with transaction.atomic():
        turn = get_turn(run_id, index)
        for cost in costs:
            turn.overheads.append({"purpose": purpose, **cost})
            turn.run.charge(Usage.from_json(cost))
        turn.save(update_fields=["overheads"])
        turn.run.commit()


@transaction.atomic
def close(fanout: Fanout, dropped: Sequence[Json] = (), *, ends_turn: bool) -> None:
    """Skip the cards that have not landed. `dropped` is what their probes had used."""
    _give_up([card for card in fanout.cards if card.status == Card.Status.PENDING])
    billed = [cost for cost in dropped if Usage.from_json(cost).cost_usd != 0]
    add_overhead(fanout.turn.run_id, fanout.turn.index, "skipped probes", *billed)
    if ends_turn:
        Turn.objects.filter(pk=fanout.turn.pk).update(status=Turn.Status.COMPLETE)
    fanout.turn.run.touch()


def settle(turns: QuerySet[Turn]) -> None:
    """Close whatever a dead process or a failed write left open among these turns."""
    unfinished = turns.filter(status__in=[Turn.Status.ANSWERING, Turn.Status.PROBING])
    for turn in unfinished:
        if turn.answered:
            turn.status = Turn.Status.COMPLETE
        else:
            usage = abandoned(turn.run.answer_ref)
            turn.status, turn.usage_json = Turn.Status.INTERRUPTED, usage.to_json()
            turn.run.charge(usage)
        turn.save(update_fields=["status", "usage_json"])
        turn.run.commit("cost_usd", "unpriced_calls")
        skip(turn.cards.all())


def skip(cards: QuerySet[Card]) -> None:
    """Give up the cards that a dead process left pending. What they had used is not known."""
    waiting = list(cards.filter(status=Card.Status.PENDING).select_related("turn__run"))
    free = free_strategy_ids()
    paid: dict[Turn, bool] = {}
    for card in waiting:
        usage = abandoned(card.probe.model_ref or card.turn.run.fanout_ref)
        may_have_paid = usage.cost_usd is None and card.probe.strategy_id not in free
        paid[card.turn] = paid.get(card.turn, False) or may_have_paid
    _give_up(waiting)
    for turn, unpriced in paid.items():
        if unpriced:
            add_overhead(turn.run_id, turn.index, "skipped probes", {})
        turn.run.touch()


def _give_up(cards: Sequence[Card]) -> None:
    if not cards:
        return
    Card.objects.filter(pk__in=[card.pk for card in cards]).update(status=Card.Status.SKIPPED)
    for card in cards:
        keep_last_good(card)


def abandoned(ref: ModelRef) -> Usage:
    """The usage of a call that a dead process left: unknown, unless its model is free."""
    return unreported(rates_of(ref))


def _record_answer(turn: Turn, answer: Answer) -> Run:
    turn.run = run = get_run(turn.run_id)
    usage, *unpriced = subtotals(answer.usages) or [Usage.total(())]
    for rest in unpriced:
        turn.overheads.append({"purpose": "unpriced call", **rest.to_json()})
        run.charge(rest)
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
