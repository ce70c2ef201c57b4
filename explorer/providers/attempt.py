"""One try at a call: send it, and feed what comes back to its reader."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

import httpx

from compaction.context.model import ReasoningDelta, TextDelta
from explorer.providers.catalog import number_setting
from explorer.providers.client import failures
from explorer.providers.client.endpoint import Endpoint
from explorer.providers.client.frames import DONE, Decoder
from explorer.providers.client.pace import Paced
from explorer.providers.client.transport import send
from explorer.providers.wire.base import MISSHAPEN, Reader, StreamError, Wire

_DRAIN_SECONDS = 0.2


async def attempt(
    endpoint: Endpoint, wire: Wire, reader: Reader
) -> AsyncGenerator[TextDelta | ReasoningDelta, None]:
    """Yield the deltas. If it returns, `reader` holds a finished reply."""
    call, decoder = reader.call, Decoder()
    # A server on the user's own hardware is silent for as long as it reads the prompt.
    silence = number_setting("CONTEXT_EXPLORER_STALL_SECONDS", 900 if call.provider.free else 300)
    body = wire.body(call)
    try:
        async with send(
            endpoint, wire.path(call.name), body, name=call.name, silence=silence
        ) as response:
            if "html" in response.headers.get("content-type", ""):
                raise failures.wrong_address(endpoint)
            chunks = response.aiter_bytes()
            paced, delivered = Paced(chunks), 0
            while not reader.ended:
                chunk = await paced.read(hurry=bool(reader.finish))
                failure = _feed(endpoint, reader, decoder, chunk)
                for delta in reader.deltas:
                    yield delta
                    delivered += 1
                    # A burst is read without ever waiting, which would hold back its first word,
                    # and every other request. A long one gives way more often.
                    if delivered == 1:
                        await asyncio.sleep(0.001)  # To go out takes several turns of the loop.
                    elif delivered % (128 if delivered < 1000 else 16) == 0:
                        await asyncio.sleep(0)
                reader.deltas.clear()
                if failure:
                    raise failure
                if chunk is None:
                    break
            reader.close()
            await _drain(chunks)
    except failures.Failure as failure:
        # After the finish reason, a lost connection costs only the token counts.
        if not reader.finish or failure.kind != "stream":
            raise
    if reader.began and not reader.finish:
        raise failures.broken(endpoint, "ended its stream before the answer was finished")


def _feed(
    endpoint: Endpoint, reader: Reader, decoder: Decoder, chunk: bytes | None
) -> failures.Failure | None:
    """Gives a chunk to the reader. A failure is returned, so that earlier text is delivered."""
    try:
        _read_all(reader, decoder.close() if chunk is None else decoder.feed(chunk))
    except StreamError as error:
        return failures.refusal(endpoint, reader.call.name, 200, error.payload, {})
    except MISSHAPEN:
        return failures.broken(endpoint, "sent something that its protocol forbids", retry=False)
    return None


def _read_all(reader: Reader, values: Iterable[Any]) -> None:
    for value in values:
        if value is DONE:
            reader.ended = True
        else:
            for item in value if type(value) is list else (value,):
                reader.read(item)


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Reads the response to its end, without which the connection cannot be used again."""
    with suppress(TimeoutError, httpx.RequestError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in chunks:
                pass
