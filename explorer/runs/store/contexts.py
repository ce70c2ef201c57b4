"""Contexts: the messages that stored positions stand for, with a cache of each run's history."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db import transaction

from compaction.context.messages import Message, system
from compaction.formats.records import from_record, to_record
from explorer.runs import spans
from explorer.runs.models import Card, Run, Switch, Turn
from explorer.tools import TOOL_SPECS
from fanout.prefix import Prefix

_REMEMBERED_RUNS = 64
_Key = tuple[str, datetime | None]
_histories: OrderedDict[_Key, list[Message]] = OrderedDict()
_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Context:
    positions: tuple[int, ...]
    messages: tuple[Message, ...]

    def __add__(self, other: "Context") -> "Context":
        return Context(self.positions + other.positions, self.messages + other.messages)

    def refer(self, replacement: Sequence[Message]) -> list[Any]:
        """A replacement as it is stored: a span for messages kept, a record for each new one."""
        position_of = dict(zip(map(id, self.messages), self.positions, strict=True))
        parts: list[Any] = []
        for message in replacement:
            position = position_of.get(id(message))
            if position is None:
                parts.append(to_record(message))
            elif parts and isinstance(parts[-1], list) and parts[-1][1] == position:
                parts[-1][1] += 1
            else:
                parts.append([position, position + 1])
        return parts


def history(run: Run) -> list[Message]:
    """Every message by position. History is append-only, so only its new end is ever read."""
    key = (run.id, run.imported_at)
    with _lock:
        known = _histories.get(key) or [system(run.system_prompt)]
    if len(known) < run.next_position:
        new = {"run": run, "position__gte": len(known), "position__lt": run.next_position}
        rows: list[Turn | Switch] = [
            *Turn.objects.filter(**new).only("position", "question", "steps").order_by(),
            *Switch.objects.filter(**new).only("position", "written"),
        ]
        rows.sort(key=lambda row: row.position or 0)
        known = known + [message for row in rows for message in row.messages]
    # What an open transaction sees may yet be rolled back.
    transaction.on_commit(lambda: _remember(key, known))
    return known


def extend_history(run: Run, messages: Sequence[Message]) -> None:
    """Remember what is about to take the run's next positions, so that it need not be read."""
    key, known = (run.id, run.imported_at), [*history(run)[: run.next_position], *messages]
    transaction.on_commit(lambda: _remember(key, known))


def _remember(key: _Key, known: list[Message]) -> None:
    with _lock:
        _histories[key] = known
        _histories.move_to_end(key)
        if len(_histories) > _REMEMBERED_RUNS:
            _histories.popitem(last=False)


def resolve(run: Run, stored: spans.Spans) -> Context:
    messages, pinned = history(run), set(run.pinned_positions)
    positions = tuple(spans.unpack(stored))
    found = ((messages[position], position in pinned) for position in positions)
    return Context(
        positions, tuple(m if m.pinned == pin else replace(m, pinned=pin) for m, pin in found)
    )


def live_context(run: Run) -> Context:
    """What the next question will follow."""
    return resolve(run, run.context)


def turn_context(turn: Turn) -> Context:
    """What this turn's probes look at."""
    return resolve(turn.run, turn.context)


def turn_prefix(turn: Turn) -> Prefix:
    return Prefix(turn_context(turn).messages, TOOL_SPECS if turn.with_tools else ())


def expand(run: Run, parts: list[Any]) -> tuple[Message, ...]:
    """The reverse of `Context.refer`."""
    known = history(run)
    messages: list[Message] = []
    for part in parts:
        messages += known[part[0] : part[1]] if isinstance(part, list) else [from_record(part)]
    return tuple(messages)


def replacement_of(card: Card) -> tuple[Message, ...] | None:
    return None if card.replacement is None else expand(card.turn.run, card.replacement)
