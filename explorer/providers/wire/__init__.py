"""One module a wire protocol."""

from explorer.providers.wire.base import Wire
from explorer.providers.wire.openai import OpenAIWire

WIRES: dict[str, Wire] = {
    "openai": OpenAIWire(),
}
