"""The check that keeps a request from being sent when it surely cannot fit the model's window."""

import re

from compaction.context.model import Model, ModelError, Request

_MOST_CHARACTERS_A_TOKEN = 6
"""Prose has about 4.5 and code about 3, so a request that might fit is left to the provider."""
_SMALLEST_WINDOW = 512
_FILLER = re.compile(r"([\W_])\s+|([\W_])\2+")
"""Indentation and ruled lines, of which one token can hold dozens of characters."""


async def refuse_overflow(model: Model, request: Request) -> None:
    texts = [message.text for message in request.messages]
    texts += [call.arguments for message in request.messages for call in message.tool_calls]
    least = sum(map(len, texts)) // _MOST_CHARACTERS_A_TOKEN
    window = await model.window() if least > _SMALLEST_WINDOW else None
    if not window or least <= window:
        return
    least = sum(len(_FILLER.sub(" ", text)) for text in texts) // _MOST_CHARACTERS_A_TOKEN
    if least > window:
        raise ModelError(
            f"This context is over {least:,} tokens and cannot fit the window of {model.ref}, "
            f"which is {window:,}, so it was not sent. Compact it and continue from a baseline, "
            "or pick a model with a larger window.",
            "overflow",
        )
