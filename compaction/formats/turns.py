"""Turns, for the formats in which neighbouring messages of one side share an item."""

from collections.abc import Callable, Iterable

from compaction.context.json_values import Json
from compaction.context.messages import Message


def turns(said: Iterable[tuple[Message, list[Json]]], model_role: str, field: str) -> list[Json]:
    """Each message's parts under `field`. The system prompt has no turn, and is left out."""
    joined: list[Json] = []
    for message, parts in said:
        role = model_role if message.role == "assistant" else "user"
        if message.role == "system" or not parts:
            continue
        if not joined or joined[-1]["role"] != role:
            joined.append({"role": role, field: []})
        joined[-1][field] += parts
    return joined


def split_turn(turn: Json, field: str, is_result: Callable[[Json], object]) -> list[Json]:
    """A turn for each of its tool results, and then one for the rest."""
    parts = turn[field] if isinstance(turn.get(field), list) else []
    results = [[part] for part in parts if isinstance(part, dict) and is_result(part)]
    rest = [part for part in parts if not (isinstance(part, dict) and is_result(part))]
    return [turn | {field: share} for share in [*results, rest] if share] if results else [turn]
