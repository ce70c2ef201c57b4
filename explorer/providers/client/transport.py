"""All HTTP goes through here, on kept-alive connections that each event loop shares."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

from compaction.context.json_text import decode, encode
from explorer.common.threads import in_thread
from explorer.providers.client import failures
from explorer.providers.client.endpoint import Endpoint

CONNECT_SECONDS = 10
_IDLE_CONNECTIONS = 64
_MAX_ERROR_BYTES = 2**16
_MAX_DOCUMENT_BYTES = 2**25

# httpx's own pool rescans every connection for every request, which is quadratic in a busy
# fan-out. So each transport holds one connection, and the idle ones wait on a stack.
_idle: dict[asyncio.AbstractEventLoop, dict[str, list[httpx.AsyncHTTPTransport]]] = {}


@asynccontextmanager
async def send(
    endpoint: Endpoint, path: str, body: Any, *, name: str, silence: float
) -> AsyncIterator[httpx.Response]:
    """A successful response, or a `Failure`. Leaving early closes the connection."""
    headers = {"content-type": "application/json", "user-agent": "context-explorer"}
    limits = {"connect": min(silence, CONNECT_SECONDS), "read": silence, "write": silence}
    try:
        request = httpx.Request(
            "GET" if body is None else "POST",
            endpoint.locate(path),
            headers=headers | endpoint.headers(),
            content=None if body is None else encode(body),
            extensions={"timeout": limits},
        )
        async with _exchange(endpoint, request) as response:
            if not response.is_success:
                payload = await _read(response, _MAX_ERROR_BYTES)
                status = response.status_code
                raise failures.refusal(endpoint, name, status, payload, response.headers)
            yield response
    # Causes are not chained: httpx's messages can quote a header or the whole address.
    except httpx.InvalidURL:
        raise failures.wrong_address(endpoint) from None
    except httpx.ConnectTimeout:
        raise failures.unreachable(endpoint, "the connection timed out") from None
    except (httpx.ConnectError, httpx.ProxyError) as error:
        reason = str(error).replace("All connection attempts failed", "") or "no connection"
        raise failures.unreachable(endpoint, reason) from None
    except httpx.TimeoutException:
        what = f"sent nothing for {silence:g} s (CONTEXT_EXPLORER_STALL_SECONDS sets the limit)"
        raise failures.broken(endpoint, what, retry=False) from None
    except (httpx.RequestError, ssl.SSLError):
        raise failures.broken(endpoint, "closed the connection before it finished") from None


async def fetch(
    endpoint: Endpoint, path: str, body: Any = None, *, name: str = "", seconds: float = 5
) -> Any:
    """One JSON document, within a deadline."""
    try:
        async with (
            asyncio.timeout(seconds),
            send(endpoint, path, body, name=name, silence=seconds + 1) as response,
        ):
            return decode(await _read(response, _MAX_DOCUMENT_BYTES))
    except TimeoutError:
        raise failures.unreachable(endpoint, f"no reply in {seconds:g} s") from None
    except ValueError:
        raise failures.wrong_address(endpoint) from None


async def close_connections() -> None:
    for stack in _idle.pop(asyncio.get_running_loop(), {}).values():
        while stack:
            await stack.pop().aclose()


async def _read(response: httpx.Response, limit: int) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)


@asynccontextmanager
async def _exchange(endpoint: Endpoint, request: httpx.Request) -> AsyncIterator[httpx.Response]:
    stack = _idle_connections(endpoint.origin)
    reused = bool(stack)
    connection = stack.pop() if reused else await _new_connection(endpoint)
    try:
        try:
            response = await connection.handle_async_request(request)
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
            # llama-server hangs up just after a stream, sometimes as the next request leaves.
            if not reused:
                raise
            response = await connection.handle_async_request(request)
        async with aclosing(response):
            yield response
    except BaseException:
        await connection.aclose()
        raise
    if len(stack) < _IDLE_CONNECTIONS:
        stack.append(connection)
    else:
        await connection.aclose()


def _idle_connections(origin: str) -> list[httpx.AsyncHTTPTransport]:
    loop = asyncio.get_running_loop()
    if loop not in _idle:
        for other in list(_idle):
            if other.is_closed():
                _idle.pop(other, None)
    return _idle.setdefault(loop, {}).setdefault(origin, [])


async def _new_connection(endpoint: Endpoint) -> httpx.AsyncHTTPTransport:
    if endpoint.is_loopback and endpoint.url.startswith("http:"):
        return httpx.AsyncHTTPTransport(verify=_unused_certificates())
    return await in_thread(_remote_connection, endpoint)


def _remote_connection(endpoint: Endpoint) -> httpx.AsyncHTTPTransport:
    url, proxies = httpx.URL(endpoint.url), getproxies()
    direct = endpoint.is_loopback or proxy_bypass(url.host)
    proxy = None if direct else proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        # The connection outlives the pause between two questions, which saves a handshake.
        limits = httpx.Limits(keepalive_expiry=50)
        return httpx.AsyncHTTPTransport(verify=_certificates(), proxy=proxy, limits=limits)
    except (ImportError, OSError, ValueError):
        reason = "the proxy or certificate variables cannot be used"
        raise failures.unreachable(endpoint, reason) from None


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@cache
def _unused_certificates() -> ssl.SSLContext:
    """An empty TLS context for plain HTTP, since loading the real certificates takes 100 ms."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
