"""Views of the report page and of a run's downloads. Reports load pydantic, so import late."""

import json

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from explorer.runs.files.transfer.exports import download, zip_response
from explorer.runs.models import Run, Turn
from explorer.web.forms import Place

TIMELINES_A_PAGE = 6


@require_safe
def report_page(request: HttpRequest, run_id: str) -> HttpResponse:
    from explorer.runs.report import formats, plots
    from explorer.runs.report.reports import Report

    run = get_object_or_404(Run, id=run_id)
    report = Report.of_run(run_id)
    if not report.turns:
        return render(request, "report/page.html", {"run": run})

    def url_of(number: int) -> str:
        return Turn(run_id=run_id, index=number - 1).get_absolute_url()

    fanned_out = [turn for turn in reversed(report.turns) if turn.fanout]
    page = Paginator(fanned_out, TIMELINES_A_PAGE).get_page(request.GET.get("page"))
    if (wanted := Place.read(request.GET)["turn"]) is not None:
        newer = sum(turn.index >= wanted for turn in fanned_out)
        page = page.paginator.get_page(newer // TIMELINES_A_PAGE + 1)
    return render(
        request,
        "report/page.html",
        {
            "run": run,
            "report": report,
            "context_chart": plots.context_chart(report, url_of),
            "cost_chart": plots.cost_chart(report, url_of),
            "cache_chart": plots.cache_chart(report),
            "timelines": plots.timelines(report, list(page), url_of),
            "timeline_keys": plots.TIMELINE_KEYS.values(),
            "headings": formats.TABLE_HEADINGS,
            "rows": formats.table_rows(report),
            "page": page,
            "page_numbers": page.paginator.get_elided_page_range(
                page.number, on_each_side=1, on_ends=1
            ),
        },
    )


@require_safe
def report_download(request: HttpRequest, run_id: str, suffix: str) -> HttpResponse:
    from explorer.runs.report.formats import report_csv, report_json
    from explorer.runs.report.reports import Report

    report = Report.of_run(get_object_or_404(Run, id=run_id).id)
    name = f"report-{run_id}.{suffix}"
    if suffix == "csv":
        # Without the byte-order mark, Excel does not take the file for UTF-8.
        return download(report_csv(report).encode("utf-8-sig"), "text/csv; charset=utf-8", name)
    return download(json.dumps(report_json(report)), "application/json", name)


@require_safe
def export(request: HttpRequest, run_id: str) -> HttpResponse:
    return zip_response([get_object_or_404(Run.objects.listed(), id=run_id)])


urlpatterns = [
    path("runs/<slug:run_id>/report/", report_page, name="report"),
    path("runs/<slug:run_id>/report.json", report_download, {"suffix": "json"}, "report-json"),
    path("runs/<slug:run_id>/report.csv", report_download, {"suffix": "csv"}, "report-csv"),
    path("runs/<slug:run_id>/export.zip", export, name="export"),
]
