"""How sessions and their parts are named in pages."""

import re
from datetime import datetime
from pathlib import Path

from django import template
from django.utils.html import format_html

from explorer.explorations.models import SourceSession
from explorer.explorations.sync.identity import is_upload
from explorer.explorations.sync.uploads import Upload
from explorer.transcripts.registry import label_of
from explorer.usage.items import path_end
from explorer.web.charts import compact_number

_MARKS = re.compile(r"^#{1,6} |^```\w*$|\*\*|`", re.MULTILINE)

register = template.Library()
register.filter("compact", compact_number)
register.filter("tool_label", label_of)


@register.filter
def upload(session: SourceSession) -> Upload | None:
    is_kept = session.file_id and is_upload(session.path) and Path(session.path).is_file()
    return Upload.at(Path(session.path)) if is_kept else None


@register.filter
def unmarked(text: str) -> str:
    """Markdown as running text, for an excerpt that is too small to lay out."""
    return _MARKS.sub("", text)


@register.filter
def tail(name: str, length: int = 44) -> str:
    return path_end(name, length)


@register.filter
def pause(seconds: int | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 100:
        return f"{seconds} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.0f} h"


@register.filter
def clock(moment: datetime | None) -> str:
    """A `<time>` element in UTC, which the page's script turns into local time."""
    if not moment:
        return ""
    text = f"{moment:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" data-local>{}</time>', moment.isoformat(), text)
