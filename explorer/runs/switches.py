"""Changing which messages are live: continue from a baseline, restore, undo."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from compaction.messages import Message
from explorer.runs import spans
from explorer.runs.contexts import history, turn_context
from explorer.runs.errors import Refusal
from explorer.runs.models import Run, Switch, Turn
from explorer.runs.store import get_card, get_run


@transaction.atomic
def continue_from(
    run_id: str,
    index: int,
    probe_id: str,
    *,
    edited: Sequence[Message] | None = None,
    automatic: bool = False,
) -> Switch:
    """Make a baseline the live context, or the user's `edited` version of it."""
    card = get_card(run_id, index, probe_id)
    if card.replacement is None:
        raise Refusal("That probe has no context to continue from.")
    parts = card.replacement if edited is None else turn_context(card.turn).refer(edited)
    run = card.turn.run
    switch = Switch(kind=Switch.Kind.CONTINUE, card=card, automatic=automatic)
    positions: list[int] = []
    for part in parts:
        if isinstance(part, list):
            positions += range(*part)
        else:
            positions.append(run.next_position + len(switch.written))
            switch.written.append(part)
    _record(run, switch, positions, spans.unpack(card.turn.lineage), in_force=switch)
    return switch


@transaction.atomic
def restore(run_id: str) -> Switch:
    """Make every answered turn live again, word for word."""
    run = get_run(run_id)
    positions, lineage = _places(run.turns.all())
    switch = Switch(kind=Switch.Kind.RESTORE)
    _record(run, switch, ([0] if run.system_prompt else []) + positions, lineage, in_force=switch)
    return switch


@transaction.atomic
def undo(run_id: str) -> Switch:
    """Take back the switch in force. Turns asked since then stay live."""
    run = get_run(run_id)
    if (undone := run.switch) is None:
        raise Refusal("There is nothing to undo: the context has not been switched.")
    positions, lineage = _places(run.turns.filter(index__gte=undone.turn_count))
    switch = Switch(kind=Switch.Kind.UNDO)
    _record(
        run,
        switch,
        spans.unpack(undone.context_before) + positions,
        spans.unpack(undone.lineage_before) + lineage,
        in_force=undone.previous,
    )
    return switch


def _places(turns: QuerySet[Turn]) -> tuple[list[int], list[int]]:
    """The positions and the indexes of those turns that were answered."""
    rows: list[Any] = list(turns.exclude(position=None).values_list("position", "length", "index"))
    positions = spans.unpack([[position, position + length] for position, length, _ in rows])
    return positions, [index for *_, index in rows]


def _record(
    run: Run, switch: Switch, positions: list[int], lineage: list[int], in_force: Switch | None
) -> None:
    messages = history(run)[: run.next_position] + switch.messages
    switch.run, switch.previous, switch.turn_count = run, run.switch, run.turn_count
    switch.position = run.next_position
    switch.context_before, switch.lineage_before = run.context, run.lineage
    switch.context = spans.pack(positions)
    switch.tokens_before = run.context_tokens
    switch.tokens_after = run.sizer.total(messages[position] for position in positions)
    switch.save()
    run.next_position += len(switch.written)
    run.context, run.lineage = switch.context, spans.pack(lineage)
    run.context_tokens, run.switch = switch.tokens_after, in_force
    run.commit()
