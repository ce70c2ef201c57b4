"""A Source Session as plain values: what every reader yields, whichever tool wrote the file."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from compaction.context.messages import Message
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import Attachment

EntryKind = Literal["prompt", "carried", "message", "injected", "compaction", "return"]
"""
- `prompt`: what a person asked. It starts a Beat.
- `carried`: a prompt of an earlier session, which this one carries on. It starts no Beat.
- `message`: a reply, a tool result or the system prompt.
- `injected`: user-role text that no person typed, such as a hook's output or a sub-agent's task.
- `compaction`: the tool replaced its context. The text is its summary, empty if it kept none.
- `return`: the user went back to an earlier context, or the tool edited it. It has no text.
"""


@dataclass(frozen=True, slots=True)
class Entry:
    message: Message
    kind: EntryKind = "message"
    at: datetime | None = None
    reported_tokens: int | None = None
    """On a reply, the size of the whole request as the provider counted it."""
    kept: tuple[Message, ...] = ()
    """On a compaction, the messages that the tool carried over beside its summary. On a return,
    all that is live again."""

    @property
    def images(self) -> int:
        """How many it held. Each leaves a line in the text, and no more."""
        text = self.message.text
        return text.split("\n").count("[image]") if "[image]" in text else 0

    @property
    def replaces_context(self) -> bool:
        return self.kind in ("compaction", "return")


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    id: str
    source: str
    entries: tuple[Entry, ...]
    """The live branch, on both sides of every compaction."""
    key: str
    """The tool's own name for the session. It stays the same when the file moves."""
    title: str = ""
    project: str = ""
    branch: str = ""
    model: str = ""
    started_at: datetime | None = None
    updated_at: datetime | None = None
    parent_id: str = ""
    """The session that this one is a sub-agent of."""
    forked_from: str = ""
    tool_calls: int = 0
    """Over all branches, like `output_tokens`: abandoned work was paid for too."""
    output_tokens: int | None = None
    abandoned_prompts: int = 0
    rank: int = 0
    """Where a tool stores one session twice, the copy of higher rank is the fuller one."""
    revision: str = ""
    """For a session in a database, a cheap mark that changes whenever the session does."""
    calls: tuple[Call, ...] = ()
    """Every model call, in order and on all branches. A sub-agent's are in its own Transcript."""
    attachments: tuple[Attachment, ...] = ()
    seeded: int = 0
    """How many of the first entries are a Run's seed, which belongs to where it was copied from."""
