"""A script that turns a page or a feed into text: JSON on stdin, JSON on stdout.

It is a process of its own so that a page built to be slow can be killed, and so that the parsers
neither hold up streaming answers nor stay in the server's memory.
"""

import html
import io
import json
import re
import sys
from collections.abc import Callable
from typing import Any

SUMMARY_CHARACTERS = 400


def page(source: str, url: str, markdown: bool) -> str:
    import trafilatura

    title = re.search(r"(?is)<title[^<>]*>([^<]{1,300})</title>", source)
    text = trafilatura.extract(
        source,
        url=url,
        output_format="markdown" if markdown else "txt",
        include_links=markdown,
        favor_recall=True,
    )
    text = text or trafilatura.html2txt(source) or _plain(source)
    heading = _plain(title[1]) if title else ""
    return f"{heading}\n\n{text}" if heading not in text[: len(heading) + 10] else text


def feed(source: str, url: str, limit: int) -> str:
    import feedparser

    # A stream, because feedparser takes a string for a URL or a file to open.
    parsed = feedparser.parse(
        io.BytesIO(source.encode()),
        response_headers={"content-location": url, "content-type": "text/xml; charset=utf-8"},
    )
    if not parsed.get("version"):
        return ""
    shown = parsed.entries[:limit]
    title = _plain(parsed.feed.get("title", "Untitled feed"))
    heading = f"{title} ({len(shown)} of {len(parsed.entries)} entries)"
    return "\n\n".join([heading, *map(_entry, shown)])


def _entry(entry: Any) -> str:
    summary = _plain(entry.get("summary", ""))
    if len(summary) > SUMMARY_CHARACTERS:
        summary = summary[:SUMMARY_CHARACTERS] + "…"
    date = entry.get("published") or entry.get("updated")
    lines = [_plain(entry.get("title", "Untitled")), date, entry.get("link"), summary]
    return "\n".join(filter(None, lines))


def _plain(markup: str) -> str:
    import nh3

    return " ".join(html.unescape(nh3.clean(markup.replace("><", "> <"), tags=set())).split())


if __name__ == "__main__":
    job = json.load(sys.stdin)
    readers: dict[str, Callable[..., str]] = {"page": page, "feed": feed}
    json.dump(readers[job.pop("kind")](**job), sys.stdout)
