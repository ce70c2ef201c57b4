"""What a tool is, and how it reads the arguments that a model wrote."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from compaction.context.json_text import decode_exactly
from compaction.context.model import ToolSpec

Arguments = Mapping[str, Any]
Number = int | float


class ToolError(Exception):
    """A failure whose text goes back to the model, so it says what to do instead."""


@dataclass(frozen=True, slots=True)
class Tool:
    spec: ToolSpec
    run: Callable[[Arguments], Awaitable[str]]


def spec(name: str, description: str, **schemas: Mapping[str, Any]) -> ToolSpec:
    """A tool's definition as it is sent to the model. A parameter with a `default` is optional."""
    properties = {
        key: {word: value for word, value in schema.items() if word != "default"}
        for key, schema in schemas.items()
    }
    names = [key for key, schema in schemas.items() if "default" not in schema]
    parameters = {"type": "object", "properties": properties, "required": names}
    return ToolSpec(name, description, parameters)


def number(value: object, name: str) -> Number:
    """A finite number. Small models often put one in quotes."""
    if isinstance(value, str):
        value = _unquoted(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    raise ToolError(f"`{name}` must be a number.")


def numbers(value: object, name: str) -> list[Number]:
    if isinstance(value, str):
        value = _unquoted(f"[{value.strip().strip('[]')}]")
    if not isinstance(value, list) or not value:
        raise ToolError(f"`{name}` must be a list of one or more numbers.")
    return [number(item, f"{name}[{index}]") for index, item in enumerate(value)]


def count(arguments: Arguments, name: str, default: int) -> int:
    value = number(arguments.get(name, default), name)
    if value < 0 or value != int(value):
        raise ToolError(f"`{name}` must be a whole number, 0 or more.")
    return int(value)


def _unquoted(text: str) -> object:
    try:
        return decode_exactly(text)
    except ValueError:
        return None
