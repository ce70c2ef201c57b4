"""A Model made of one function, which calls the caller's own client."""

import inspect
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace
from typing import Any

from compaction.context.json_values import Json
from compaction.context.messages import assistant
from compaction.context.model import Event, ModelError, ModelRef, Reply, Request, TextDelta, Traits
from compaction.context.usage import Rates
from compaction.formats.fields import paragraphs
from compaction.formats.native import write_list
from compaction.formats.registry import OF_TURNS, Format, module_of
from compaction.formats.sources import plain

_DEFAULT_CAP = 4096
"""The output cap of a request that sets none: Anthropic demands one."""


class ClientModel:
    """`send(messages, max_tokens)` gets a list in `format`, and returns the response or its text.

    It may be a plain function or an async one. What it raises reaches the caller unchanged.
    `window`, in tokens, lets a conversation that is too long be summarised in parts.
    """

    def __init__(
        self,
        send: Callable[[list[Any], int], Any],
        format: Format = "openai-chat",
        *,
        name: str = "model",
        window: int | None = None,
    ) -> None:
        self.ref = ModelRef("client", name)
        # One probe goes first, so that the others find the prefix cached.
        self.traits = Traits(server=str(self.ref), admission="leader")
        self._send = send
        self._format = format
        self._module = module_of(format)
        self._window = window

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        import asyncio

        response = await asyncio.to_thread(self._send, *self._arguments(request))
        reply = self._reply(await response if inspect.isawaitable(response) else response)
        yield TextDelta(reply.message.text)
        yield reply

    def body(self, request: Request) -> Json:
        messages, cap = self._arguments(request)
        return {"messages": plain(messages), "max_tokens": cap}

    async def window(self) -> int | None:
        return self._window

    def rates(self) -> Rates | None:
        return None

    def _arguments(self, request: Request) -> tuple[list[Any], int]:
        messages = request.messages
        prompt, *rest = messages
        if prompt.role == "system" and not prompt.source and self._format in OF_TURNS and rest:
            # The list has no place for it, so it opens the first turn.
            opening = replace(rest[0], text=paragraphs(prompt.text, rest[0].text))
            messages = (opening, *rest[1:])
        return write_list(messages, self._format), request.max_tokens or _DEFAULT_CAP

    def _reply(self, response: object) -> Reply:
        if isinstance(response, str):
            return Reply(assistant(response))
        fields = plain(response)
        reply: Reply | None = self._module.read_response(fields) if type(fields) is dict else None
        if reply is None:
            raise ModelError(
                f"The function behind {self.ref} returned {type(response).__name__}. Return the "
                f"reply's text, or a whole response in the format {self._format}.",
                "config",
            )
        return reply
