"""Getting sessions in: the background sync's progress, and what it skipped."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import trigger_client_event

from explorer.common.threads import on_loop
from explorer.explorations.models import SessionFolder
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.explorations.sync.syncer import SyncReport, problems

CHANGED = "sessions-changed"
"""The event on which a list looks for changes at once."""

_PROBLEMS_SHOWN = 200


def sync_context() -> dict[str, Any]:
    status = latest_sync()
    return {
        "sync": status,
        "skipped": None if status.is_running else SyncReport(problems=problems()),
    }


@require_http_methods(["GET", "POST"])
def status(request: HttpRequest) -> HttpResponse:
    """The sync's progress, which the page polls while a sync runs."""
    if request.method == "POST":
        on_loop(start_sync)
    shown = sync_context()
    response = render(request, "explorations/sync.html", shown)
    return response if shown["sync"].is_running else trigger_client_event(response, CHANGED)


@require_safe
def skipped(request: HttpRequest) -> HttpResponse:
    found = problems()
    shown = {
        "problems": found[:_PROBLEMS_SHOWN],
        "unlisted": len(found[_PROBLEMS_SHOWN:]),
        "folders": SessionFolder.objects.all(),
    }
    return render(request, "explorations/skipped.html", shown)
