"""One question about a conversation, asked on that conversation's own prefix."""

from collections.abc import Sequence
from dataclasses import replace

from compaction.messages import Message, user
from compaction.model import Model, Reply, Request, ToolSpec, complete
from compaction.usage import Usage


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
    first = await complete(model, request)
    if not (tools and first.message.tool_calls):
        return first
    second = await complete(model, replace(request, tools=(), reusable=0))
    return replace(second, usage=Usage.total([first.usage, second.usage]))
