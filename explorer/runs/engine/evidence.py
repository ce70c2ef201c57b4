"""A baseline's evidence: its payback and its losses, stored so that its card is cheap to draw."""

from collections import defaultdict

from compaction import payback, shared_tokens
from compaction.context.json_values import Json, known
from explorer.providers import rates_of
from explorer.runs import spans
from explorer.runs.models import Turn
from explorer.runs.store.contexts import Context
from fanout import ProbeResult


def evidence_of(turn: Turn, context: Context, result: ProbeResult) -> Json:
    """When it pays for itself, and the positions of the messages that it does not keep."""
    if result.replacement is None:
        return {}
    shared = shared_tokens(context.messages, result.replacement, turn.sizer)
    before = result.tokens_before or turn.tokens_after
    paid = payback(before, result.result_tokens, shared, rates_of(turn.run.answer_ref))
    lost = defaultdict(list)
    for position, fate in zip(context.positions, result.fates, strict=False):
        if fate != "kept":
            lost[fate].append(position)
    return {
        "payback": known(turns=paid.turns, label=paid.label, detail=paid.detail),
        "fates": {fate: spans.pack(positions) for fate, positions in lost.items()},
    }
