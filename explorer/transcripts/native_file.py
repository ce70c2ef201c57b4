"""A provider's message list or whole request, to be given back in the shape that it came in."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from compaction import Compaction, Sizer, estimate_text
from compaction.context.json_text import decode_at
from compaction.conversation import Conversation
from compaction.formats.fields import as_text, mapping, mappings
from compaction.formats.registry import Format
from compaction.formats.request_body import items_key, system_prompt
from explorer.common.errors import Invalid, invalid_if
from explorer.transcripts.subjects import Subject

STANDARD_INPUT = "-"

_WANTED = (
    "--format and - take a list of messages, as JSON or one a line, or a request that holds one. "
    "For a transcript or a session, give its name alone."
)
_VALUE_START = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class NativeFile:
    document: Any
    key: str | None = None
    """Where a request holds its list."""
    is_lines: bool = False
    """Whether it came as JSON Lines, an item a line."""

    @classmethod
    def read(cls, name: str) -> Self:
        is_piped = name == STANDARD_INPUT
        label = "Standard input" if is_piped else name
        if is_piped and sys.stdin.isatty():
            raise Invalid(f"Name a file, or pipe one in. {_WANTED}")
        try:
            data = sys.stdin.buffer.read() if is_piped else Path(name).expanduser().read_bytes()
            values = list(_values(data.decode(json.detect_encoding(data))))
        except OSError as error:
            raise Invalid(f"Cannot read {label}: {error.strerror}. {_WANTED}") from error
        except ValueError as error:
            raise Invalid(f"{label} is not JSON: {error}. {_WANTED}") from error
        lists = [value for value in values if isinstance(value, list) or items_key(mapping(value))]
        if len(lists) > 1:
            raise Invalid(
                f"{label} holds {len(lists):,} conversations. Pipe in one of them, as with "
                "`sed -n 1p FILE | context-explorer compact -`."
            )
        if lists and len(values) == 1:
            return cls(lists[0], items_key(mapping(lists[0])))
        if not any("role" in item and {"content", "parts"} & {*item} for item in mappings(values)):
            raise Invalid(f"{label} holds no list of messages. {_WANTED}")
        return cls(values, is_lines=True)

    def subject(self, format: Format | None) -> Subject:
        request = self.document if self.key else {}
        with invalid_if(ValueError):
            conversation = Conversation.of(request.get(self.key, self.document), format)
        beside = system_prompt(request) + as_text(request.get("tools"))
        return Subject("", conversation, sizer=Sizer(overhead=estimate_text(beside)))

    def compacted(self, result: Compaction) -> Any:
        return self.document | {self.key: result.native} if self.key else result.native

    def text(self, result: Compaction) -> str:
        """In ASCII, so that no control code reaches a terminal."""
        if self.is_lines:
            return "\n".join(map(json.dumps, result.native))
        return json.dumps(self.compacted(result), indent=2)


def _values(text: str) -> Iterator[Any]:
    end = 0
    while start := _VALUE_START.search(text, end):
        value, end = decode_at(text, start.start())
        yield value
