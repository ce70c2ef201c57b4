"""A context as text: for a model to read, for a search, or to hand to another tool."""

import re
from collections.abc import Iterable, Iterator, Sequence

from compaction.context.bridges import is_bridge
from compaction.context.messages import INJECTED, Message, ToolCall
from compaction.context.text import fenced

_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_ESCAPE = re.compile(r'\\([nrt"\\])')


def full_text(message: Message) -> str:
    """Its text, then its tool calls with their arguments unescaped."""
    if message.role == "tool" and message.text[:1] in ("{", "[") and "\\" in message.text:
        # In JSON, an escaped line break would run into the word that follows it.
        return _ESCAPE.sub(lambda found: _ESCAPED[found[1]], message.text)
    if not message.tool_calls:
        return message.text
    return "\n".join(filter(None, [message.text, *map(call_text, message.tool_calls)]))


def transcript(messages: Iterable[Message]) -> str:
    said = (message for message in messages if not is_bridge(message))
    return "\n\n".join(f"{_speaker(message)}: {full_text(message)}" for message in said)


def handoff(messages: Sequence[Message], title: str = "Handoff") -> str:
    """The context as markdown, to paste into any other chat or agent."""
    blocks = [f"# {title}", "This is the context of an earlier conversation. Carry on from it."]
    for message in messages:
        if is_bridge(message):
            continue
        blocks.append(f"## {_speaker(message)}")
        blocks.append(fenced(message.text) if message.role == "tool" else message.text)
        blocks += [fenced(call_text(call)) for call in message.tool_calls]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _speaker(message: Message) -> str:
    if message.role == "tool":
        return (
            f"{'Error from' if message.is_error else 'Result of'} {message.tool_name or 'a tool'}"
        )
    if message.role == "user" and message.origin:
        return "Injected" if message.origin == INJECTED else "Notes"
    return message.role.capitalize()


def call_text(call: ToolCall) -> str:
    return "\n".join([f"[calls {call.name}]", *_leaves(call.input)])


def _leaves(arguments: object) -> Iterator[str]:
    pending = [("", arguments)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]
        else:
            yield f"{key}: {value}"
