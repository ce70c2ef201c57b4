"""One question about a conversation, asked on that conversation's own prefix."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from compaction.context.json_text import decode_at
from compaction.context.messages import Message, user
from compaction.context.model import Model, ModelError, Reply, Request, ToolSpec, complete
from compaction.context.usage import Usage


async def ask_about(
    model: Model,
    messages: Sequence[Message],
    question: str,
    *,
    tools: Sequence[ToolSpec] = (),
    max_tokens: int | None,
) -> Reply:
    """The tools are sent only because they are part of the prefix; none is ever run.

    A model that calls one is asked again without them, and the reply's usage covers both calls.
    """
    request = Request((*messages, user(question)), tuple(tools), max_tokens, len(messages))
    try:
        first = await complete(model, request)
    except ModelError as error:
        # A tool call that the cap cut short is dropped, which leaves an empty reply.
        if not tools or error.kind != "empty":
            raise
        spent = error.usage or Usage()
    else:
        if not (tools and first.message.tool_calls):
            return first
        spent = first.usage
    second = await complete(model, replace(request, tools=(), reusable=0))
    return replace(second, usage=Usage.total([spent, second.usage]))


def json_object(reply: str) -> dict[str, Any] | None:
    """The object in a reply, whatever fence or preamble a model has put around it."""
    try:
        value, _ = decode_at(reply, reply.index("{"), strict=False)
    except ValueError:
        return None
    return dict(value)
