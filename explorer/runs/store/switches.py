"""Changing which messages are live: continue from a baseline, restore, undo."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from explorer.common.errors import Refusal
from explorer.runs import spans
from explorer.runs.models import Card, Run, Switch, Turn
from explorer.runs.store.baselines import baseline_of, edit_in_force
from explorer.runs.store.contexts import history
from explorer.runs.store.runs import get_card, get_run


@transaction.atomic
def continue_from(
    run_id: str, index: int, probe_id: str, *, summary: str | None = None, keep_later: bool = False
) -> Switch:
    """Make a baseline the live context, with every pin, and the user's `summary` if given."""
    card = get_card(run_id, index, probe_id)
    parts = baseline_of(card, summary).parts
    return adopt(card, parts, edited=summary is not None, keep_later=keep_later)


@transaction.atomic
def adopt(
    card: Card,
    parts: Sequence[Any],
    *,
    automatic: bool = False,
    edited: bool = False,
    keep_later: bool = False,
) -> Switch:
    """Make these parts the live context. Later turns are left behind, unless `keep_later`."""
    run = card.turn.run
    edited = edited or edit_in_force(card) is not None
    switch = Switch(kind=Switch.Kind.CONTINUE, card=card, automatic=automatic, edited=edited)
    positions: list[int] = []
    for part in parts:
        if isinstance(part, list):
            positions += range(*part)
        else:
            positions.append(run.next_position + len(switch.written))
            switch.written.append(part)
            run.pinned_positions += positions[-1:] if part.get("pinned") else []
    lineage = spans.unpack(card.turn.lineage)
    if keep_later:
        later = [index for index in spans.unpack(run.lineage) if index > card.turn.index]
        later_positions, later = _places(run.turns.filter(index__in=later))
        positions, lineage = positions + later_positions, lineage + later
    _record(run, switch, positions, lineage, in_force=switch)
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
    """The message positions and the indexes of the answered turns among these."""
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
