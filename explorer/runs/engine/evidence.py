"""A baseline's evidence: its payback and its losses, stored so that its card is cheap to draw."""

from collections import defaultdict

from compaction import ModelError, Rates, payback, shared_tokens
from compaction.context.json_values import Json, known
from explorer.runs import spans
from explorer.runs.models import Run, Turn
from explorer.runs.store.contexts import Context
from explorer.runs.store.setups import open_model
from fanout import ProbeResult


def evidence_of(turn: Turn, context: Context, result: ProbeResult) -> Json:
    """When it pays for itself, and the positions of the messages that it does not keep."""
    if result.replacement is None:
        return {}
    shared = shared_tokens(context.messages, result.replacement, turn.sizer)
    before = result.tokens_before or turn.tokens_after
    paid = payback(before, result.result_tokens, shared, answer_rates(turn.run))
    lost = defaultdict(list)
    for position, fate in zip(context.positions, result.fates, strict=False):
        if fate != "kept":
            lost[fate].append(position)
    return {
        "payback": known(turns=paid.turns, label=paid.label, detail=paid.detail),
        "fates": {fate: spans.pack(positions) for fate, positions in lost.items()},
    }


def answer_rates(run: Run) -> Rates | None:
    """The prices of the answer model, which is the one that will read the context."""
    try:
        return open_model(run, run.answer_ref).rates()
    except ModelError:
        return None
