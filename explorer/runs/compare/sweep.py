"""The sweep of a comparison: every strategy run on one turn, at one budget."""

from compaction import Options, strategies
from explorer.common.errors import Refusal
from explorer.runs.compare.work import Work, answered_turn, launch, revising
from explorer.runs.engine import asides
from explorer.runs.models import Card, Turn
from explorer.runs.store.cards import stand
from explorer.runs.store.contexts import Context, turn_context
from explorer.runs.store.records import FULL, Comparison
from explorer.runs.store.setups import open_model

_LEAST_ROOM = 150


def suggested_budget(turn: Turn) -> int:
    """What must stay and a fifth of the rest, but no more than half the window."""
    messages = turn_context(turn).messages
    fixed = turn.sizer.total(m for m in messages if m.role == "system" or m.pinned)
    budget = fixed + max((turn.sizer.total(messages) - fixed) // 5, _LEAST_ROOM)
    return round(min(budget, turn.run.window // 2) if turn.run.window else budget, -1)


def options_for(budget: int) -> Options:
    try:
        return Options(budget=budget)
    except ValueError:
        raise Refusal("Give the budget as a whole number of tokens, such as 2000.") from None


def wanted_strategies(*, with_model: bool) -> list[str]:
    return [strategy.id for strategy in strategies() if with_model or not strategy.uses_model]


def still_good(turn: Turn, budget: int) -> list[Card]:
    """The baselines that a sweep at this budget need not make again."""
    is_same = Comparison.from_json(turn.comparison).budget == budget
    cards = (
        asides.cards_of(turn, "compare") if is_same else asides.written_for(turn, "compare", budget)
    )
    return [card for card in cards if card.replacement is not None and not card.pins_since]


async def compare(run_id: str, index: int, budget: int, *, with_model: bool) -> None:
    """Start a sweep. At an unchanged budget, baselines that are still good are not made again."""
    options = options_for(budget)
    wanted = wanted_strategies(with_model=with_model)

    def prepare() -> tuple[Turn, Context, list[str]]:
        turn = answered_turn(run_id, index)
        open_model(turn.run, turn.run.fanout_ref)
        with revising(turn) as comparison:
            good = still_good(turn, budget)
            standing = {FULL, *(card.probe_id for card in good)}
            if comparison.budget != budget:
                standing = {FULL}
                asides.clear(turn, "compare")
                for card in good:
                    stand(card)
            comparison.budget, comparison.strategies = budget, wanted
            comparison.sittings = {k: s for k, s in comparison.sittings.items() if k in standing}
        made = {card.probe.id for card in good}
        return turn, turn_context(turn), [id_ for id_ in wanted if id_ not in made]

    async def perform(work: Work, prepared: tuple[Turn, Context, list[str]]) -> None:
        turn, context, missing = prepared
        work.begin("Making baselines", len(missing))
        await asides.make(turn, context, "compare", missing, options, work.advance)

    await launch(Work(run_id, index, "compare", with_model=with_model), prepare, perform)
