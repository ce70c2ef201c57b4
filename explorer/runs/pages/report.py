"""Views of the report page and of a run's downloads. Reports load pydantic, so import late."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from explorer.runs.files.transfer.exports import zip_response
from explorer.runs.models import Run, Turn
from explorer.web.forms import Place
from explorer.web.reports import cache_chart, report_download

TIMELINES_A_PAGE = 6


@require_safe
def report_page(request: HttpRequest, run_id: str) -> HttpResponse:
    from explorer.runs.report import plots
    from explorer.runs.report.reports import RunReport

    run = get_object_or_404(Run, id=run_id)
    report = RunReport.of_run(run_id)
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
            "cache_chart": cache_chart(report.by_probe),
            "timelines": plots.timelines(report, list(page), url_of),
            "timeline_keys": plots.TIMELINE_KEYS.values(),
            "page": page,
            "page_numbers": page.paginator.get_elided_page_range(
                page.number, on_each_side=1, on_ends=1
            ),
        },
    )


@require_safe
def download(request: HttpRequest, run_id: str, suffix: str) -> HttpResponse:
    from explorer.runs.report.reports import RunReport

    report = RunReport.of_run(get_object_or_404(Run, id=run_id).id)
    return report_download(report, f"report-{run_id}", suffix)


@require_safe
def export(request: HttpRequest, run_id: str) -> HttpResponse:
    return zip_response([get_object_or_404(Run.objects.listed(), id=run_id)])


urlpatterns = [
    path("runs/<slug:run_id>/report/", report_page, name="report"),
    path("runs/<slug:run_id>/report.json", download, {"suffix": "json"}, "report-json"),
    path("runs/<slug:run_id>/report.csv", download, {"suffix": "csv"}, "report-csv"),
    path("runs/<slug:run_id>/export.zip", export, name="export"),
]
