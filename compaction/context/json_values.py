"""JSON objects, as every format and every stored shape uses them."""

from typing import Any

Json = dict[str, Any]


def known(**values: Any) -> Json:
    """A JSON object that omits what is unknown."""
    return {key: value for key, value in values.items() if value is not None}
