"""What the readers of exports share: one conversation being built, and a file of many."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import get_args

from compaction.context.json_values import Json
from compaction.context.messages import Message, Role
from compaction.formats.fields import moment
from compaction.formats.links import Links
from compaction.formats.plain_text import full_text
from explorer.transcripts.base.builder import Builder
from explorer.transcripts.base.files import MISSHAPEN, Reading
from explorer.transcripts.base.source import Source
from explorer.transcripts.transcript import Transcript

ROLES: dict[str, Role] = {role: role for role in get_args(Role)}
_PLACEHOLDER_TITLES = ("new chat", "new conversation", "untitled")


class Chat(Builder):
    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self.reading = reading
        self.key = ""
        """Left empty, it is made from the first exchange."""
        self.started_at: datetime | None = None
        self.updated_at: datetime | None = None
        self.abandoned_calls = 0
        self._links = Links()

    def add(self, message: Message) -> None:
        """Pieces of a reply are joined. What a tool says unasked is kept as injected text."""
        message = self._links.link(message)
        if message.role == "assistant":
            self.extend(self.open_reply(), message)
        elif message.role == "system":
            self.system(message.text)
        elif message.role == "user":
            self.user(message.text)
        elif message.tool_call_id in self.call_names:
            self.results([message])
        elif self.drafts and self.drafts[-1].role == "tool":
            self.drafts[-1].say(message.text)
        else:
            self.user(message.text, "injected")

    def abandon(self, message: Message) -> None:
        """Counts a message of a branch that the user left."""
        self.abandoned_prompts += message.role == "user"
        self.abandoned_calls += len(message.tool_calls)

    def transcript(self, source: str) -> Transcript:
        if self.title.strip().lower() in _PLACEHOLDER_TITLES:
            self.title = ""
        return self.finish(
            source,
            self.key or self._opening_mark(),
            started_at=self.started_at,
            updated_at=self.updated_at,
            tool_calls=len(self.call_names) + self.abandoned_calls,
        )

    def _opening_mark(self) -> str:
        """It stays the same when the conversation grows, or moves within its file."""
        said = (draft.message() for draft in self.drafts if draft.role != "system")
        return hashlib.sha256("\0".join(map(full_text, islice(said, 2))).encode()).hexdigest()[:12]


def export_source(
    name: str,
    label: str,
    is_conversation: Callable[[Json], bool],
    fill: Callable[[Chat, Json], None],
    *,
    has_lasting_ids: bool = True,
) -> Source:
    """A format in which each record is a conversation, which `fill` puts into a Chat."""

    def read(reading: Reading) -> Iterator[Transcript]:
        uses: Counter[str] = Counter()
        for record in reading.records():
            if not is_conversation(record):
                reading.skipped[MISSHAPEN] += 1
                continue
            fill(chat := Chat(reading), record)
            transcript = chat.transcript(name)
            if any(entry.message.role != "system" for entry in transcript.entries):
                uses[transcript.key] += 1
                nth = f"-{uses[transcript.key]}" * (uses[transcript.key] > 1)
                yield replace(transcript, id=transcript.id + nth, key=transcript.key + nth)

    return Source(
        name=name,
        label=label,
        recognises=lambda sample: any(map(is_conversation, sample.records)),
        read=read,
        has_lasting_ids=has_lasting_ids,
    )


def epoch(value: object) -> datetime | None:
    """Seconds or milliseconds since 1970, which exports mix, or an ISO time."""
    return moment(value * 1000 if isinstance(value, int | float) and value < 1e11 else value)
