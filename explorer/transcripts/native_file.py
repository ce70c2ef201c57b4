"""A provider's message list or whole request, to be given back in the shape that it came in."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from compaction import Compaction, Sizer, estimate_text
from compaction.context.json_text import decode_exactly
from compaction.conversation import Conversation
from compaction.formats.fields import as_text
from compaction.formats.registry import Format
from compaction.formats.request_body import items_key, system_prompt
from explorer.common.errors import Invalid, invalid_if
from explorer.transcripts.subjects import Subject

STANDARD_INPUT = "-"

_WANTED = (
    "--format takes one JSON list of messages, or a request that holds one. "
    "For a transcript or a session, leave it out."
)


@dataclass(frozen=True, slots=True)
class NativeFile:
    document: Any
    key: str | None
    """Where a request holds its list."""

    @classmethod
    def read(cls, name: str) -> Self:
        is_piped = name == STANDARD_INPUT
        label = "Standard input" if is_piped else name
        if is_piped and sys.stdin.isatty():
            raise Invalid(f"Name a file, or pipe one in. {_WANTED}")
        try:
            data = sys.stdin.buffer.read() if is_piped else Path(name).expanduser().read_bytes()
            document = decode_exactly(data.decode(json.detect_encoding(data)))
        except OSError as error:
            raise Invalid(f"Cannot read {label}: {error.strerror}. {_WANTED}") from error
        except ValueError as error:
            raise Invalid(f"{label} is not one JSON value: {error}. {_WANTED}") from error
        key = items_key(document) if isinstance(document, dict) else None
        if not key and not isinstance(document, list):
            raise Invalid(f"{label} holds no list of messages. {_WANTED}")
        return cls(document, key)

    def subject(self, format: Format | None) -> Subject:
        request = self.document if self.key else {}
        with invalid_if(ValueError):
            conversation = Conversation.of(request.get(self.key, self.document), format)
        beside = system_prompt(request) + as_text(request.get("tools"))
        return Subject("", conversation, sizer=Sizer(overhead=estimate_text(beside)))

    def compacted(self, result: Compaction) -> Any:
        return self.document | {self.key: result.native} if self.key else result.native
