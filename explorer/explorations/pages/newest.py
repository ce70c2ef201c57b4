"""The start page's list of the user's newest sessions."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from explorer.common.threads import on_loop
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.transcripts.umwelten import RUNS

_SHOWN = 5
_FRESH_SECONDS = 60


@require_safe
def sessions(request: HttpRequest) -> HttpResponse:
    """What is stored is shown at once. While a sync runs, the list asks again with `?shown=`."""
    if "shown" not in request.GET:
        on_loop(start_sync, unless_within=_FRESH_SECONDS)
    sync = latest_sync()
    is_reading = sync.is_running
    own = SourceSession.objects.matching().top_level().exclude(source=RUNS)
    newest = list(own.defer("files", "tools")[:_SHOWN])
    mark = "-".join(str(session.pk) for session in newest)
    if is_reading and newest and request.GET.get("shown") == mark:
        return HttpResponse(status=204)  # Drawing the same rows again could swallow a click.
    shown = {"sessions": newest, "total": own.count(), "mark": mark}
    return render(
        request, "explorations/newest.html", shown | {"sync": sync, "reading": is_reading}
    )
