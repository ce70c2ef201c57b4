"""What the pages of all reports share: the chart of the cache, and the downloads."""

import json
from collections.abc import Iterable

from django.http import HttpResponse

from explorer.common.figures import number, percent
from explorer.usage.report import Report
from explorer.usage.totals import Totals
from explorer.web.charts import Bar, BarChart, Segment, Tone
from explorer.web.http import download


def report_download(report: Report, name: str, suffix: str) -> HttpResponse:
    name = f"{name}.{suffix}"
    if suffix == "csv":
        # Without the byte-order mark, Excel does not take the file for UTF-8.
        return download(report.to_csv().encode("utf-8-sig"), "text/csv; charset=utf-8", name)
    return download(json.dumps(report.to_json()), "application/json", name)


def cache_chart(groups: Iterable[Totals]) -> BarChart:
    return BarChart("Cached against evaluated prompt tokens", list(map(_cache_bar, groups)))


def _cache_bar(totals: Totals) -> Bar:
    cached, evaluated = totals.cached.floor, totals.evaluated.floor
    parts: list[tuple[float, Tone, str]] = [
        (cached, "green", "Cached"),
        (evaluated, "violet", "Evaluated"),
        (totals.prompt.floor - cached - evaluated, "grey", "Not reported"),
    ]
    segments = [Segment(n, tone, name, f"{number(n)} tokens") for n, tone, name in parts]
    return Bar(totals.label, segments, _cache_note(totals))


def _cache_note(totals: Totals) -> str:
    prompt = totals.prompt
    if not prompt.floor and prompt.unknown_parts:
        return "tokens not reported"
    if not prompt.floor:
        return "failed" if totals.failed else "no model call"
    if totals.cached_share is not None:
        return f"{percent(totals.cached_share)} of {prompt.as_tokens} cached"
    if totals.estimated_cached:
        return (
            f"est. {percent(totals.estimated_cached / prompt.floor)} of {prompt.as_tokens} cached"
        )
    known = totals.cached.floor
    return f"{totals.cached.as_tokens} cached" if known else f"{prompt.as_tokens}, cache unknown"
