"""What the app takes from outside, at most. docs/security.md states each figure."""

from typing import Any

MIB = 1024 * 1024

QUESTION_BYTES = 4 * MIB
"""A question, as UTF-8."""

REQUEST_BYTES = 32 * MIB
"""A request body or incoming socket message. Escaping can make a question six times its size."""

UPLOAD_BYTES = 256 * MIB
"""A multipart request, which waits on disk."""

SOCKET_MESSAGE_BYTES = 64 * MIB
"""An outgoing socket message."""

TRANSCRIPT_LINE_CHARS = 64_000_000
"""The longest line of a JSON Lines file, and the largest file that is one JSON document."""

TRANSCRIPT_DEPTH = 200
JSON_DEPTH = 64
PROBES_PER_RUN = 64
TURNS_IN_FLIGHT = 128

UNREAD_BYTES = MIB
"""Output held for one slow reader before whatever writes to it has to wait."""

STALL_SECONDS = 30
"""How long a reader may then take nothing before it is dropped."""


def nests_deeper(value: Any, depth: int) -> bool:
    """Whether parsed JSON has more than so many levels. It does not recurse."""
    level = [value] if type(value) in (dict, list) else []
    for _ in range(depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
