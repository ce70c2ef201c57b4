"""One read-only download, within caps on size, time and redirects."""

import asyncio
import ssl
import zlib
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache

import httpx

from explorer.common.threads import in_thread
from explorer.tools import addresses
from explorer.tools.tool import ToolError

MAX_BYTES = 5_000_000
MAX_SECONDS = 20.0
MAX_REDIRECTS = 5
_CONNECT_SECONDS = 5.0

_HEADERS = {
    "accept": "text/html,application/xhtml+xml,application/xml,text/*,*/*;q=0.8",
    "user-agent": "Mozilla/5.0 (compatible; ContextExplorer)",
}
# With these a model could pick another site on the checked address, or turn a read into a write.
_RESERVED = (
    "host", "connection", "content-", "transfer-", "upgrade", "expect", "proxy-", "forwarded",
    "x-forwarded", "x-http-method", "x-method",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    status: int
    content_type: str
    body: bytes
    cut_short: bool


async def fetch(address: str, method: str, headers: Mapping[str, str]) -> Download:
    try:
        async with asyncio.timeout(MAX_SECONDS):
            return await _follow(httpx.URL(address), method, headers)
    except TimeoutError:
        raise ToolError(f"The site did not finish within {MAX_SECONDS:g} seconds.") from None
    except (httpx.InvalidURL, UnicodeError):
        raise ToolError("The URL or a header is not valid.") from None
    except (httpx.HTTPError, OSError) as error:
        raise ToolError(f"The download failed: {str(error) or type(error).__name__}") from None
    except zlib.error:
        raise ToolError("The site sent a damaged compressed body.") from None


async def _follow(url: httpx.URL, method: str, given: Mapping[str, str]) -> Download:
    headers = {name: value for name, value in given.items() if not name.startswith(_RESERVED)}
    trust = await in_thread(_trust)
    for _ in range(MAX_REDIRECTS + 1):
        # A bare transport keeps no cookies and uses no proxy, which would resolve the name again.
        # It is new for each hop, so a connection verified for one name never serves another.
        async with (
            httpx.AsyncHTTPTransport(verify=trust) as transport,
            aclosing(await _open(transport, url, method, headers)) as response,
        ):
            if not response.has_redirect_location:
                body, cut_short = await _read(response)
                kind = response.headers.get("content-type", "")
                return Download(str(url), response.status_code, kind, body, cut_short)
        previous, url = url, url.join(response.headers["location"])
        if (url.scheme, url.netloc) != (previous.scheme, previous.netloc):
            headers = {}  # They may hold a credential meant for the first site.
    raise ToolError(f"The site redirected more than {MAX_REDIRECTS} times.")


async def _open(
    transport: httpx.AsyncHTTPTransport, url: httpx.URL, method: str, headers: Mapping[str, str]
) -> httpx.Response:
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise ToolError("Only http:// and https:// addresses can be fetched.")
    host = url.raw_host.decode("ascii")
    port = url.port or (443 if url.scheme == "https" else 80)
    if not 0 < port < 65536:
        raise ToolError("The URL's port is not valid.")
    fixed = {"host": url.netloc.decode("ascii"), "accept-encoding": "gzip"}

    async def dial(address: str) -> httpx.Response:
        request = httpx.Request(
            method,
            url.copy_with(host=address),
            headers={**_HEADERS, **headers, **fixed},
            extensions={"sni_hostname": host, "timeout": {"connect": _CONNECT_SECONDS}},
        )
        return await transport.handle_async_request(request)

    *earlier, last = await addresses.checked_addresses(host, port)
    for address in earlier:
        try:
            return await dial(address)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return await dial(last)


async def _read(response: httpx.Response) -> tuple[bytes, bool]:
    """The body up to the cap. httpx would inflate each piece whole, whatever it came to."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise ToolError(f"The site sent an encoding that was not asked for ({encoding[:40]}).")
    inflater = None if encoding in ("", "identity") else zlib.decompressobj(32 + zlib.MAX_WBITS)
    body = bytearray()
    async for piece in response.aiter_raw():
        body += inflater.decompress(piece, MAX_BYTES + 1 - len(body)) if inflater else piece
        if max(len(body), response.num_bytes_downloaded) > MAX_BYTES:
            return bytes(body[:MAX_BYTES]), True
    return bytes(body), False


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()
