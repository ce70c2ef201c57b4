"""The page of usage across sessions."""

from datetime import date, timedelta

from django.forms import ChoiceField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from explorer.common.figures import number, rough_dollars
from explorer.explorations.pages.filters import EVERYTHING, Filters
from explorer.explorations.usage.overall import GROUPINGS, OverallReport
from explorer.explorations.usage.scope import Scope, moment_of
from explorer.transcripts.registry import label_of
from explorer.web.charts import Bar, ColumnChart, Segment, Tone, compact_number, dollar_tick
from explorer.web.forms import Address
from explorer.web.reports import report_download

_MOST_COLUMNS = 120
_TONES: dict[str, Tone] = {
    "claude-code": "orange", "codex": "green", "gemini": "blue", "pi": "violet", "opencode": "red",
}  # fmt: skip


class _Grouping(Address):
    by = ChoiceField(choices=list(zip(GROUPINGS, GROUPINGS, strict=True)), initial="project")


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    filters, report = _read(request)
    shown = {
        "filters": filters,
        **filters.choices(),
        "report": report,
        "groupings": GROUPINGS,
        "chart": _daily_chart(report) if report.total.count else None,
        "breaks": [ranked for _, ranked in report.rankings.breaks],
    }
    return render(request, "usage/overall.html", shown)


@require_safe
def download(request: HttpRequest, suffix: str) -> HttpResponse:
    _, report = _read(request)
    return report_download(report, f"usage-by-{report.by}", suffix)


def _read(request: HttpRequest) -> tuple[Filters, OverallReport]:
    filters = Filters.read(request.GET)
    since = None if filters.window == EVERYTHING else moment_of(f"{filters.window}d")
    scope = Scope(since, filters.project, filters.source)
    return filters, OverallReport(scope, _Grouping.read(request.GET)["by"])


def _daily_chart(report: OverallReport) -> ColumnChart:
    """In dollars, or in tokens if nothing has a price. Over a long time, days share a column."""
    in_dollars = bool(report.total.cost.floor)
    days, as_text = report.daily(in_dollars=in_dollars), rough_dollars if in_dollars else number
    first, length = min(days), (max(days) - min(days)).days + 1
    stride = -(-length // _MOST_COLUMNS)
    columns: dict[date, dict[str, float]] = {
        first + timedelta(offset): {} for offset in range(0, length, stride)
    }
    for day, tools in days.items():
        column = columns[day - timedelta((day - first).days % stride)]
        column |= {tool: column.get(tool, 0) + value for tool, value in tools.items()}
    bars = [
        Bar(
            f"{day:%b %Y}" if length > 300 else f"{day.day} {day:%b}",
            [_segment(tool, value) for tool, value in sorted(tools.items())],
            as_text(sum(tools.values())) + f" in the {stride} days from {day}" * (stride > 1),
        )
        for day, tools in columns.items()
    ]
    title = f"{'Cost' if in_dollars else 'Input tokens'} by day"
    title += f", {stride} days to a column" * (stride > 1)
    return ColumnChart(title, bars, dollar_tick if in_dollars else compact_number)


def _segment(tool: str, value: float) -> Segment:
    return Segment(value, _TONES.get(tool, "grey"), label_of(tool))
