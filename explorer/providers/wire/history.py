"""Any list of messages, put in the shape that every protocol and chat template accepts.

The result for a list is a prefix of the result for that list with a question added, so that
tidying never costs a cache hit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from compaction.context.json_text import decode, encode
from compaction.context.messages import Message, ToolCall, assistant, tool_result, user
from compaction.context.validity import is_empty, match_results

_VALID_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True, slots=True)
class History:
    system: str
    messages: list[Message]
    """A user turn first, roles alternating, and every call followed by exactly one result."""
    marked: int | None
    """Where a cache marker goes: an index, -1 for the system prompt, `None` for nowhere."""


def tidy(messages: Sequence[Message], *, tools: bool, reusable: int | None = None) -> History:
    """The history to send. Without `tools`, calls and results become text, as servers demand."""
    reusable = len(messages) if reusable is None else reusable
    system = "\n\n".join(m.text for m in messages if m.role == "system" and m.text.strip())
    tidied: list[Message] = []
    shared = 0
    for position, message in _paired(messages) if tools else enumerate(map(_as_text, messages)):
        if message.role == "system" or is_empty(message):
            continue
        last = tidied[-1] if tidied else None
        if last and last.role == message.role != "tool":
            text = "\n\n".join(filter(None, (last.text, message.text)))
            tidied[-1] = replace(message, text=text)
            shared = min(shared, len(tidied) - 1)
        else:
            if not last and message.role == "assistant":
                tidied.append(user("[The conversation starts here.]"))
            elif last and last.role == "tool" and message.role == "user":
                tidied.append(assistant("[No reply followed.]"))
            tidied.append(message)
        if position < reusable:
            shared = len(tidied)
    return History(system, tidied, shared - 1 if reusable else None)


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        outcome = "failed" if message.is_error else "returned"
        return user(f"[{message.tool_name or 'A tool'} {outcome}]\n{message.text}")
    if message.tool_calls:
        calls = (f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls)
        return assistant("\n".join(filter(None, (message.text, *calls))))
    return message


def _paired(messages: Sequence[Message]) -> Iterator[tuple[int, Message]]:
    """Each message and its position, with tool results moved to just after their calls."""
    results = match_results(enumerate(messages))
    claimed = {position for position, _ in results.values()}
    ids: set[str] = set()
    for position, message in enumerate(messages):
        if message.role == "assistant" and message.tool_calls:
            calls = tuple(_valid(call, ids) for call in message.tool_calls)
            same = calls == message.tool_calls
            yield position, message if same else replace(message, tool_calls=calls)
            for number, call in enumerate(calls):
                if found := results.get((position, number)):
                    at, result = found
                    text = result.text if result.text.strip() else "[No output.]"
                    yield at, tool_result(call, text, is_error=result.is_error)
                else:
                    yield position, tool_result(call, "[No result was recorded.]", is_error=True)
        elif position not in claimed:
            yield position, _as_text(message)


def _valid(call: ToolCall, ids: set[str]) -> ToolCall:
    id, name, arguments = call.id, call.name, call.arguments
    while id in ids or not _VALID_ID.fullmatch(id):
        id = sha256(f"{len(ids)}:{id!a}".encode()).hexdigest()[:9]
    ids.add(id)
    if not _VALID_NAME.fullmatch(name):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        name = (name if name[:1].isalpha() else f"_{name}")[:64]
    try:
        is_object = isinstance(decode(arguments, strict=True), dict)
    except ValueError:
        is_object = False
    return ToolCall(id, name, arguments if is_object else encode(call.input).decode())
