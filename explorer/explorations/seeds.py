"""The context that a Run opens on: a session's at one Beat, or an Exploration's."""

from collections.abc import Sequence
from dataclasses import dataclass

from compaction import Options, compact
from compaction.context.messages import Message, user
from compaction.context.sizes import Sizer, fair_share
from explorer.common.errors import Refusal
from explorer.common.threads import on_own_loop
from explorer.explorations.models import BeatRow, SourceSession
from explorer.transcripts.beats import context_of
from explorer.transcripts.registry import label_of

_HEADING_TOKENS = 60
_LEAST_SHARE = 150
_size = Sizer().total


@dataclass(frozen=True, slots=True)
class Room:
    """A context over `limit` tokens is shrunk to `budget`, by the ledger, which needs no model."""

    limit: int
    budget: int

    @classmethod
    def in_window(cls, window: int) -> "Room":
        """The Room in a model's window, with a margin for tools, questions and answers."""
        return cls(limit=window * 2 // 3, budget=window // 2)


@dataclass(frozen=True, slots=True)
class Seed:
    messages: Sequence[Message]
    system_prompt: str = ""
    shrunk_from: int | None = None
    """Its estimated size before it was made to fit."""


def seed_at(beat: BeatRow, room: Room | None, *, whole: bool = False) -> Seed:
    """The context at the end of a Beat. With `whole`, as if the tool had never compacted."""
    context = context_of(beat.session.entries(0, beat.end), whole=whole)
    said = [message for message in context if message.role != "system"]
    system = [message for message in context if message.role == "system"]
    if not said:
        raise Refusal("The transcript holds nothing of this context. Choose another beat.")
    if room is None or _size(context) <= room.limit:
        return Seed(said, system[0].text if system else "")
    if _size(system) > room.budget // 4:  # the conversation is what the user came for
        system = []
    shrunk = _shrink(said, room.budget - _size(system))
    return Seed(shrunk, system[0].text if system else "", _size(context))


def seed_of(sessions: Sequence[SourceSession], room: Room | None) -> Seed:
    """Each session's last context under a heading. The longest are shrunk most to fit."""
    if not sessions:
        raise Refusal("None of its members is on this machine. Add one, or sync first.")
    sizes = [session.context_tokens for session in sessions]
    headings = _HEADING_TOKENS * len(sessions)
    share = None
    if room and sum(sizes) + headings > room.limit:
        share = fair_share(sizes, room.budget - headings)
        if share < min(_LEAST_SHARE, max(sizes)):
            raise Refusal(
                f"{len(sessions):,} sessions do not fit in {room.budget:,} tokens. "
                "Choose a larger size or model, or fewer sessions."
            )
    messages: list[Message] = []
    for number, session in enumerate(sessions, 1):
        said = [message for message in context_of(session.entries()) if message.role != "system"]
        messages.append(_heading(session, number, len(sessions)))
        messages += _shrink(said, share) if share else said
    return Seed(messages, shrunk_from=sum(sizes) + headings if share else None)


def _heading(session: SourceSession, number: int, total: int) -> Message:
    tool, when = label_of(session.source), f"{session.started_at:%Y-%m-%d}"
    return user(f"[Session {number} of {total}, in {tool} on {when}: {session.title[:100]}]")


def _shrink(messages: Sequence[Message], budget: int) -> Sequence[Message]:
    if _size(messages) <= budget:
        return messages
    return on_own_loop(compact, messages, "ledger", options=Options(budget=budget)).messages
