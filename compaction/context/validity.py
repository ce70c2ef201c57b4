"""What every protocol demands of a conversation, and how to mend one that falls short."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from compaction.context.messages import Message, ToolCall, tool_result

REPAIR = "repair"
"""The `origin` of the messages that a repair adds."""

Sourced = tuple[int | None, Message]
"""A message, after its index in the input; `None` for one that was added."""


def problems(messages: Sequence[Message]) -> list[str]:
    """Why a provider would refuse these. Neighbours of one role pass: adapters merge them."""
    found = []
    opening = next((message for message in messages if message.role != "system"), None)
    if opening and opening.role != "user":
        found.append("The conversation does not open with a user message.")
    waiting: list[str] = []
    seen: set[str] = set()
    for index, message in enumerate(messages):
        if message.role == "tool":
            if message.tool_call_id in waiting:
                waiting.remove(message.tool_call_id)
            else:
                found.append(f"Message {index} is a tool result that follows no call of its own.")
            continue
        found += [f"Tool call {call_id!r} has no result." for call_id in waiting]
        waiting = [call.id for call in message.tool_calls]
        for call_id in waiting:
            if not call_id or call_id in seen:
                found.append(f"Message {index} has a tool call whose id is empty or used twice.")
            seen.add(call_id)
        if message.role == "system" and index:
            found.append(f"Message {index} is a system message, which may only come first.")
        if is_empty(message):
            found.append(f"Message {index} is empty.")
    return found + [f"Tool call {call_id!r} has no result." for call_id in waiting]


def repair(messages: Sequence[Message]) -> tuple[Message, ...]:
    """A conversation from elsewhere, fit to send to any provider.

    Every `replay` goes too, since only the provider that signed it accepts it. Messages that need
    no change are the same objects.
    """
    unsigned = [replace(message, replay="") if message.replay else message for message in messages]
    return tuple(message for _, message in mend(unsigned))


def mend(messages: Sequence[Message]) -> list[Sourced]:
    """The nearest conversation without `problems`."""
    said = [(index, message) for index, message in enumerate(messages) if not is_empty(message)]
    mended: list[Sourced] = []
    if prompts := [(index, message) for index, message in said if message.role == "system"]:
        index, first = prompts[0]
        text = "\n\n".join(dict.fromkeys(message.text for _, message in prompts))
        mended.append((index, first if text == first.text else replace(first, text=text)))
    body = list(_paired([(index, message) for index, message in said if message.role != "system"]))
    if body and body[0][1].role != "user":
        mended.append((None, Message("user", "(The conversation begins here.)", origin=REPAIR)))
    return mended + body


def match_results(
    said: Iterable[tuple[int, Message]],
) -> dict[tuple[int, int], tuple[int, Message]]:
    """Each call's result, by its message's index and its place there. An id may be used twice."""
    results: dict[tuple[int, int], tuple[int, Message]] = {}
    waiting: dict[str, list[tuple[int, int]]] = {}
    for index, message in said:
        if message.role == "tool" and waiting.get(message.tool_call_id):
            results[waiting[message.tool_call_id].pop()] = (index, message)
        for position, call in reversed(list(enumerate(message.tool_calls))):
            waiting.setdefault(call.id, []).append((index, position))
    return results


def _paired(said: Sequence[tuple[int, Message]]) -> Iterator[Sourced]:
    """Each call followed at once by its result, however late that was recorded."""
    results = match_results(said)
    used: set[str] = set()
    for index, message in said:
        if message.role == "tool":
            continue
        calls = tuple(_with_unused_id(call, used) for call in message.tool_calls)
        yield index, message if calls == message.tool_calls else replace(message, tool_calls=calls)
        answers, missing = [], []
        for position, call in enumerate(calls):
            if found := results.get((index, position)):
                source, result = found
                same = result.tool_call_id == call.id
                answers.append((source, result if same else replace(result, tool_call_id=call.id)))
            else:
                result = tool_result(call, "No result was recorded.", is_error=True)
                missing.append((None, replace(result, origin=REPAIR)))
        yield from sorted(answers, key=lambda answer: answer[0])
        yield from missing


def _with_unused_id(call: ToolCall, used: set[str]) -> ToolCall:
    call_id, suffix = call.id, len(used)
    while not call_id or call_id in used:
        call_id, suffix = f"{call.id or 'call'}_{suffix}", suffix + 1
    used.add(call_id)
    return call if call_id == call.id else replace(call, id=call_id)


def is_empty(message: Message) -> bool:
    blank = not message.text or message.text.isspace()
    return blank and message.role != "tool" and not message.tool_calls
