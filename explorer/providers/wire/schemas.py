"""JSON Schemas, cut down to the part that Anthropic can enforce."""

from collections.abc import Mapping
from typing import Any

from compaction.context.json_values import Json

_KEPT = {"type", "title", "description", "enum", "const", "required", "$ref"}
_FORMATS = {
    "date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid",
}  # fmt: skip


class _OpenObject(Exception):
    pass


def strict_schema(schema: Mapping[str, Any]) -> Json | None:
    """`None` if it holds a map with free keys, which only `{}` would match once it is closed."""
    try:
        return _strict(schema)
    except _OpenObject:
        return None


def _strict(schema: Mapping[str, Any]) -> Json:
    strict: Json = {}
    hints = []
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            strict[key] = {name: _strict(part) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "allOf"):
            strict["allOf" if key == "allOf" else "anyOf"] = [_strict(part) for part in value]
        elif key == "items" and isinstance(value, Mapping):
            strict[key] = _strict(value)
        elif key == "additionalProperties":
            if value is not False:
                raise _OpenObject
        elif (
            key in _KEPT
            or (key == "format" and value in _FORMATS)
            or (key == "minItems" and value <= 1)
        ):
            strict[key] = value
        else:
            hints.append(f"{key}: {value}")
    if hints and "$ref" not in strict:  # The model can still follow a limit that it is told of.
        strict["description"] = f"{strict.get('description', '')} ({', '.join(hints)})".lstrip()
    if strict.get("type") == "object" or "properties" in strict:
        strict["additionalProperties"] = False
    return strict
