"""`history.jsonl`: the turns and switches exactly as stored, so that an import loses nothing."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Field, Model

from compaction.context.json_values import Json, known
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.models import Card, Switch, Turn

HISTORY = "history.jsonl"


@cache
def stored_fields(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    """A model's fields by JSON key, less the keys and links that only its database knows."""
    fields = {}
    for field in model._meta.concrete_fields:
        if not field.primary_key and not field.is_relation:
            first, *rest = field.name.removesuffix("_json").split("_")
            fields[first + "".join(map(str.title, rest))] = field
    return fields


def row_json(row: Model) -> Json:
    values = {key: getattr(row, field.name) for key, field in stored_fields(type(row)).items()}
    return known(**{k: v.isoformat() if isinstance(v, datetime) else v for k, v in values.items()})


def history_lines(snapshot: Snapshot) -> Iterator[Json]:
    for turn, switches in snapshot.timeline():
        yield turn_line(turn)
        yield from (switch_line(switch, snapshot.numbers) for switch in switches)


def switch_line(switch: Switch, numbers: Mapping[int, int]) -> Json:
    """It names a card as [turn, number], and a switch by its number."""
    card = switch.card
    return known(
        type="switch",
        **row_json(switch),
        card=[card.turn.index, _cards(card.turn).index(card)] if card else None,
        previous=numbers.get(switch.previous_id or 0),
    )


def turn_line(turn: Turn) -> Json:
    return {"type": "turn", **row_json(turn), "cards": [row_json(card) for card in _cards(turn)]}


def _cards(turn: Turn) -> list[Card]:
    return sorted(turn.cards.all(), key=lambda card: card.pk)
