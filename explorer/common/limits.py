"""The limits on what the app accepts from outside. docs/security.md states each figure."""

MIB = 1024 * 1024

QUESTION_BYTES = 4 * MIB
"""A question, as UTF-8."""

REQUEST_BYTES = 32 * MIB
"""A request body or incoming socket message. Escaping can make a question six times its size."""

UPLOAD_BYTES = 2048 * MIB
"""A multipart request, which waits on disk."""

UNZIPPED_BYTES = 2048 * MIB
"""All that is read of one zip, unpacked."""

SOCKET_MESSAGE_BYTES = 64 * MIB
"""An outgoing socket message."""

TRANSCRIPT_LINE_CHARS = 64_000_000
"""The longest line of JSON Lines, item of a JSON array, or file that is one object."""

JSON_DEPTH = 64
PROBES_PER_RUN = 64
TURNS_IN_FLIGHT = 128

UNREAD_BYTES = MIB
"""Output held for one slow reader before whatever writes to it has to wait."""

STALL_SECONDS = 30
"""How long a reader may then take nothing before it is dropped."""
