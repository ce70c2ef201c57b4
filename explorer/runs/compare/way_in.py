"""The offer of baselines that need no model, for a context too large for the window."""

from dataclasses import dataclass

from compaction import user
from compaction.registry import free_strategy_ids
from explorer.common.threads import in_database
from explorer.runs.compare.sweep import options_for
from explorer.runs.engine import asides
from explorer.runs.files import directory
from explorer.runs.models import Card, Turn
from explorer.runs.store import runs
from explorer.runs.store.contexts import Context, turn_context
from explorer.runs.store.setups import open_model

_FULL_SHARE = 0.85
"""A seed's size is an estimate that no backend has corrected yet, and an answer needs room too."""
_SMALL_WINDOW = 8192
"""Assumed of a model that has neither told its window nor shown what it can take."""


@dataclass(frozen=True, slots=True)
class WayIn:
    tokens: int
    window: int | None
    budget: int = 0
    cards: tuple[Card, ...] = ()
    question_too_long: bool = False


async def offer(run_id: str, index: int, budget: int | None = None) -> WayIn | None:
    """Baselines that fit, if this is the newest turn and it overflowed or is a large seed."""
    if (found := await in_database(_stuck, run_id, index)) is None:
        return None
    asked, source, context = found
    run = asked.run
    window = run.window or await open_model(run, run.answer_ref).window()
    tokens, question = run.context_tokens, run.sizer.total([user(asked.question)])
    if asked.is_seed and tokens < (window or _SMALL_WINDOW) * _FULL_SHARE:
        return None
    if window and question > window * _FULL_SHARE:
        return WayIn(question, window, question_too_long=True)
    ceiling = window or (_SMALL_WINDOW if source.is_seed else tokens)
    room = min(ceiling - question, tokens) + run.sizer.overhead
    budget = budget or max(round(room // 2, -1), 100)
    cards = await in_database(asides.cards_of, source, "fit")
    if not cards or any(c.probe.options.budget != budget or c.pins_since for c in cards):
        options = options_for(budget)
        try:
            await in_database(asides.clear, source, "fit")
            cards = await asides.make(source, context, "fit", free_strategy_ids(), options)
        finally:
            await in_database(directory.update, run_id, source.index)
    sized = [(result, card) for card in cards if (result := card.result) and not result.error]
    sized.sort(key=lambda pair: -(pair[1].scores.mean or 0))
    fitting = tuple(card for result, card in sized if result.result_tokens <= budget)
    return WayIn(tokens, window, budget, fitting)


def _stuck(run_id: str, index: int) -> tuple[Turn, Turn, Context] | None:
    """The turn that is stuck, the last one in the context, and that one's context."""
    asked = runs.get_turn(run_id, index)
    run = asked.run
    waiting = index == run.turn_count - 1 and asked.context == run.context
    if not waiting or not run.lineage or not (asked.is_seed or asked.error_kind == "overflow"):
        return None
    source = run.turns.get(index=run.lineage[-1][1] - 1)
    return asked, source, turn_context(source)
