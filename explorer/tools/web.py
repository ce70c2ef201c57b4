"""The web tools: wget, markify and parse_feed."""

import re
from functools import partial

from explorer.tools.page_text import decode, extract, is_html
from explorer.tools.tool import Arguments, Tool, ToolError, count, spec

PART_CHARACTERS = 8000
FEED_ENTRIES = 10
_ERROR_CHARACTERS = 500


async def _read_page(arguments: Arguments, markdown: bool) -> str:
    offset = count(arguments, "offset", 0)
    url, content_type, text, note = await _download(arguments)
    if text and is_html(text, content_type):
        text = await extract(kind="page", source=text, url=url, markdown=markdown)
    return _part(url, text, offset) + note


async def _read_feed(arguments: Arguments) -> str:
    limit = count(arguments, "limit", 0) or FEED_ENTRIES
    offset = count(arguments, "offset", 0)
    url, _, text, note = await _download(arguments)
    text = await extract(kind="feed", source=text, url=url, limit=limit)
    if not text:
        raise ToolError(f"{url} is not an RSS or Atom feed. Read a page with markify.")
    return _part(url, text, offset) + note


async def _download(arguments: Arguments) -> tuple[str, str, str, str]:
    """The final URL, the content type, the text, and a note if the download was cut short."""
    from explorer.tools import downloads

    url, method, headers = _url(arguments), _method(arguments), _headers(arguments)
    got = await downloads.fetch(url, method, headers)
    if got.status >= 300:
        is_markup = "html" in got.content_type
        detail = "" if is_markup else got.body[:_ERROR_CHARACTERS].decode(errors="replace")
        raise ToolError(f"{got.url} answered HTTP {got.status}. {detail}".strip())
    if method == "HEAD":
        return got.url, "text/plain", f"HTTP {got.status}, {got.content_type or 'no type'}", ""
    note = f"\n[Only the first {downloads.MAX_BYTES:,} bytes were downloaded.]"
    return got.url, got.content_type, decode(got.body, got.content_type), note * got.cut_short


def _part(url: str, text: str, offset: int) -> str:
    if not text.strip():
        return f"{url} has no readable text. It may need JavaScript."
    if offset >= len(text):
        raise ToolError(f"`offset` is past the end: the text has {len(text)} characters.")
    end = min(offset + PART_CHARACTERS, len(text))
    part = f"Source: {url}\n\n{text[offset:end]}"
    if offset == 0 and end == len(text):
        return part
    onward = f"Call again with offset={end} to read on." if end < len(text) else "That is the end."
    return f"{part}\n\n[Characters {offset} to {end} of {len(text)}. {onward}]"


def _url(arguments: Arguments) -> str:
    url = arguments.get("url")
    if not isinstance(url, str) or not url.strip():
        raise ToolError("Give a `url`, such as https://example.com/.")
    has_scheme = re.match(r"(?i)[a-z][a-z0-9+.-]*:(?!\d)", url.strip())
    return url.strip() if has_scheme else f"https://{url.strip()}"


def _method(arguments: Arguments) -> str:
    method = str(arguments.get("method") or "GET").upper()
    if method not in ("GET", "HEAD") or arguments.get("body"):
        raise ToolError("The web tools only read: use GET, with no body.")
    return method


def _headers(arguments: Arguments) -> dict[str, str]:
    headers = arguments.get("headers") or {}
    if not isinstance(headers, dict):
        raise ToolError("`headers` must be an object of names and values.")
    return {name.strip().lower(): str(value) for name, value in headers.items()}


# `headers`, `method` and `body` are understood but not advertised: these sit in every prompt.
_URL = {"type": "string"}
_OPTIONAL_COUNT = {"type": "integer", "default": None}

WEB_TOOLS = (
    Tool(
        spec("wget", "Fetch a URL as text", url=_URL, offset=_OPTIONAL_COUNT),
        partial(_read_page, markdown=False),
    ),
    Tool(
        spec(
            "markify", "Read a web page as Markdown, with links", url=_URL, offset=_OPTIONAL_COUNT
        ),
        partial(_read_page, markdown=True),
    ),
    Tool(
        spec("parse_feed", "List an RSS or Atom feed", url=_URL, limit=_OPTIONAL_COUNT),
        _read_feed,
    ),
)
