"""Automatic compaction, for when a turn leaves the context at the run's share of the window."""

from django.db import transaction

from compaction import Message, Options, get_strategy, strategies
from compaction.job import is_request
from explorer.common.errors import Refusal, invalid_if
from explorer.common.threads import in_database
from explorer.runs.engine import asides
from explorer.runs.engine.jobs import RunJob
from explorer.runs.models import Card, Run, Switch, Turn
from explorer.runs.store import runs, switches
from explorer.runs.store.baselines import baseline_of
from explorer.runs.store.contexts import Context, turn_context

SHARES = (50, 60, 70, 80, 90)
FALLBACK = "ledger"
PAUSE_TURNS = 3
"""How many turns it sits out after the user has brought a large context back."""


def read_setting(share: str, strategy_id: str) -> tuple[int, str]:
    if share not in map(str, (0, *SHARES)):
        raise Refusal(f"Compact at {', '.join(map(str, SHARES))} percent, or at 0 for never.")
    with invalid_if(ValueError):
        return int(share), get_strategy(strategy_id).id


@transaction.atomic
def configure(run_id: str, share: int, strategy_id: str) -> None:
    run = runs.get_run(run_id)
    run.compact_at, run.compact_with = share, strategy_id
    run.commit("compact_at", "compact_with")


async def compact_if_due(job: RunJob, index: int) -> None:
    """Compact to half the limit, so that the next turn does not reach it again.

    The ledger is made first. It is free, so a context that cannot be made to fit costs no call,
    and it stands in when the chosen strategy fails, is too large, or is stopped by a new question.
    """
    if (due := await in_database(_due, job.run_id, index)) is None:
        return
    turn, context = due
    run, limit = turn.run, _limit(turn.run)
    options = Options(keep_turns=_turns_to_keep(turn, context.messages), budget=max(limit // 2, 1))
    cards = await asides.make(turn, context, "automatic", [FALLBACK], options)
    others = {strategy.id for strategy in strategies()} - {FALLBACK}
    if run.compact_with in others and _fits(cards[0], limit) and not job.stopped_as:
        job.publish("compact-start")
        work = asides.make(turn, context, "automatic", [run.compact_with], options)
        cards = (await job.unless_stopped(work) or []) + cards
    chosen = next((card for card in cards if _fits(card, limit)), None)
    await in_database(_adopt, job.run_id, index, chosen, cards[0].error)
    job.publish("changed")


def _limit(run: Run) -> int:
    return (run.window or 0) * run.compact_at // 100


def _due(run_id: str, index: int) -> tuple[Turn, Context] | None:
    run = runs.get_run(run_id)
    if not 0 < _limit(run) <= run.context_tokens:
        return None
    taken_back = run.switches.exclude(kind=Switch.Kind.CONTINUE)
    if taken_back.filter(turn_count__gte=run.turn_count - PAUSE_TURNS).exists():
        return None
    turn = run.turns.get(index=index)
    return (turn, turn_context(turn)) if turn.context == run.context else None


def _turns_to_keep(turn: Turn, messages: tuple[Message, ...]) -> int:
    """The newest turn stays word for word, unless it would take most of the room."""
    start = max((i for i, message in enumerate(messages) if is_request(message)), default=0)
    staying = [m for i, m in enumerate(messages) if i >= start or m.pinned or m.role == "system"]
    return int(turn.sizer.total(staying) <= _limit(turn.run) * 0.4)


def _fits(card: Card, limit: int) -> bool:
    result = card.result
    return (
        card.replacement is not None and result is not None and result.result_tokens < limit * 0.9
    )


@transaction.atomic
def _adopt(run_id: str, index: int, chosen: Card | None, error: str) -> None:
    turn = runs.get_turn(run_id, index)
    run = turn.run
    if turn.context != run.context:
        return  # The user chose a baseline meanwhile.
    if chosen is None:
        turn.notices.append(
            f"Not compacted automatically: what must stay does not fit well under {run.compact_at}%"
            " of the window. Unpin something, or raise the share."
        )
    else:
        card = runs.get_card(run_id, index, chosen.probe_id)
        switches.adopt(card, baseline_of(card).parts, automatic=True)
        if card.probe.id != run.compact_with:
            fault = "failed" if error else "gave no baseline that fits"
            turn.notices.append(f"{run.compact_with} {fault}, so {card} was used. {error}".strip())
    turn.save(update_fields=["notices"])
    run.touch()
