"""Markdown for a page, in bounded time. These block, so call them off the event loop.

A regular expression holds the GIL until it ends, and would stall every request from any thread.
So only short prose is rendered here, and the rest in a process that ends when its time is up.
"""

import re
import threading

from cachetools import LRUCache, cached
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from explorer.web.markdown.pool import render_in_worker

SECONDS = 1.0
"""The time that any text is given. A long one gets another second for each 100,000 characters."""

_PARSED_CHARACTERS = 300_000
_TABLE_CELLS = 20_000
_TABLE_CHARACTERS = 100_000
_SHORT_CHARACTERS = 1_500
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_CODE_OR_FORMULA = re.compile(r"```|~~~|\$|\\[(\[]")
_KEPT_CHARACTERS = 16_000_000


def render_markdown(text: str) -> SafeString:
    """A finished text, which is remembered so that the next load of its page is free."""
    return _plain(text) if len(text) > _PARSED_CHARACTERS else _remembered(text)[1]


def render_draft(text: str) -> SafeString:
    """A text that is still growing. If it is slow it loses its colours, and then its layout."""
    if _is_too_large(text):
        return _plain(text)
    needs_typesetting = _CODE_OR_FORMULA.search(text)
    if len(text) <= _SHORT_CHARACTERS and not needs_typesetting and "|" not in text:
        from explorer.web.markdown.parser import to_html

        return mark_safe(text and to_html(text, typeset=False))
    for typeset in (True, False) if needs_typesetting else (False,):
        html = render_in_worker(text, typeset=typeset, seconds=SECONDS + len(text) / 100_000)
        if html is not None:
            return mark_safe(html)
    return _plain(text)


@cached(
    LRUCache(_KEPT_CHARACTERS, getsizeof=lambda pair: 200 + len(pair[0]) + len(pair[1])),
    condition=threading.Condition(),  # A second request for the same text waits for the first.
)
def _remembered(text: str) -> tuple[str, SafeString]:
    """The text is returned too, so that it counts towards the cache's size."""
    return text, render_draft(text)


def _is_too_large(text: str) -> bool:
    """Whether laying it out would cost a browser seconds, too."""
    return (
        len(text) > _PARSED_CHARACTERS
        or text.count("|") > _TABLE_CELLS
        or sum(map(len, _TABLE_ROW.findall(text))) > _TABLE_CHARACTERS
    )


def _plain(text: str) -> SafeString:
    return mark_safe(f'<div class="plain">{escape(text)}</div>')
