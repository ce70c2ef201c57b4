"""`fanout.jsonl`: one line a turn, with everything that the turn cost."""

from collections.abc import Sequence

from compaction.context.json_values import Json, known
from explorer.runs.models import Card, Switch, Turn
from explorer.runs.store.contexts import history
from explorer.runs.store.shapes import result_json, timestamp, turn_json

FANOUT = "fanout.jsonl"

# Spelling out whatever a baseline keeps would make the file grow with the square of the run.
_KEPT_MESSAGES = 32
_KEPT_CHARACTERS = 16_000


def figures_line(turn: Turn, switches: Sequence[Switch] = ()) -> Json:
    """A turn's line without the replacements."""
    run = turn.run
    superseded = [c.result_json for c in turn.cards.all() if c.superseded and not c.aside]
    return known(
        runId=run.id,
        answerModel=run.answer_ref.to_json(),
        fanoutModel=run.fanout_ref.to_json(),
        **turn_json(turn, full=False),
        askedAt=timestamp(turn.asked_at),
        superseded=[result for result in superseded if result] or None,
        switches=[_switch_json(switch) for switch in switches] or None,
    )


def fanout_line(turn: Turn, switches: Sequence[Switch] = ()) -> Json:
    landed = [card for card in turn.current_cards() if card.result_json]
    results = [result_json(card, full=_keeps_little(card)) for card in landed]
    return figures_line(turn, switches) | {"fanout": results}


def _keeps_little(card: Card) -> bool:
    kept = [part for part in card.replacement or () if isinstance(part, list)]
    if sum(end - start for start, end in kept) > _KEPT_MESSAGES:
        return False
    messages = [message for start, end in kept for message in history(card.turn.run)[start:end]]
    arguments = sum(len(call.arguments) for message in messages for call in message.tool_calls)
    return arguments + sum(len(message.text) for message in messages) <= _KEPT_CHARACTERS


def _switch_json(switch: Switch) -> Json:
    return known(
        kind=switch.kind,
        turnIndex=switch.card.turn.index if switch.card else None,
        probeId=switch.card.probe_id if switch.card else None,
        tokensBefore=switch.tokens_before,
        tokensAfter=switch.tokens_after,
    )
