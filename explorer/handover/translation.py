"""What of a context goes on into a coding tool, and in which form."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from compaction.context.messages import INJECTED, TOOL_SUMMARY, Message
from compaction.context.stand_ins import OPENING, SUMMARY_HEADING
from compaction.context.validity import repair
from compaction.formats.plain_text import call_text
from compaction.state.layout import CALLS_TURNS, fit
from compaction.state.reader import read_state
from explorer.handover.markup import NOTE_TAG, RECORD_TAG, record

_AFRESH = (NOTE_TAG, "<system-reminder>", "<local-command-", "Caveat: The messages below")
# Codex injects little but its own instructions, under names that change with each version.
_CODEX_NEWS = (RECORD_TAG, "<subagent_notification>", "<user_shell_command>", "<turn_aborted>")
_ANY_ROOM = 10**9


def portable(messages: Iterable[Message], source: str) -> tuple[Message, ...]:
    """Without what a tool injects afresh: a system prompt, AGENTS.md, notes on the environment."""
    return repair([replace(m, reasoning="") for m in messages if not _is_afresh(m, source)])


def _is_afresh(message: Message, source: str) -> bool:
    if message.origin != INJECTED:
        return message.role == "system"
    text = message.text.lstrip()
    return not text.startswith(_CODEX_NEWS) if source == "codex" else text.startswith(_AFRESH)


def translated(messages: Sequence[Message], *, same_tool: bool) -> list[Message]:
    """For another tool, calls and results become text: it has no tools of those names."""
    marked = list(map(_marked, messages))
    if same_tool:
        return marked
    end = max((at + 1 for at, message in enumerate(marked) if message.role == "tool"), default=0)
    return [*_calls_as_text(marked[:end]), *work_done(marked[:end]), *_calls_as_text(marked[end:])]


def work_done(messages: Sequence[Message], room: int = _ANY_ROOM) -> list[Message]:
    """What the calls did, as a handoff: a later compaction reads that, but believes no record."""
    work = (at for at, message in enumerate(messages) if message.role != "user")
    text = fit(read_state(messages, work), room, CALLS_TURNS).text()
    return [Message("user", f"{OPENING}\n\n{text}")] if text else []


def _marked(message: Message) -> Message:
    """What no person typed must not read as a request."""
    if message.role == "user" and message.origin == TOOL_SUMMARY:
        return replace(message, text=f"{SUMMARY_HEADING}{message.text}")
    if message.origin == INJECTED and not message.text.startswith(RECORD_TAG):
        return replace(message, text=record("A notice from the coding tool", message.text))
    return message


def _calls_as_text(messages: Iterable[Message]) -> Iterator[Message]:
    pieces = (piece for message in messages for piece in _pieces(message))
    for is_work, group in groupby(pieces, lambda piece: piece.role == "tool"):
        if is_work:
            text = record("Your earlier tool calls", "\n".join(piece.text for piece in group))
            yield Message("user", text, origin=INJECTED)
        else:
            yield from group


def _pieces(message: Message) -> Iterator[Message]:
    """What was said, then each call or result as a `tool` message's text."""
    if message.role == "tool":
        yield Message("tool", f"[{'error' if message.is_error else 'result'}]\n{message.text}")
        return
    if message.text.strip():
        yield replace(message, tool_calls=())
    for call in message.tool_calls:
        yield Message("tool", call_text(call))
