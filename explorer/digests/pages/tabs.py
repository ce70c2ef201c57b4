"""The tabs of a session that show its Digest."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from explorer.digests import instructions
from explorer.digests.links import link_to
from explorer.digests.models import digest_of
from explorer.explorations.pages.tabs import current_session, render_tab
from explorer.web.charts import Bar, BarChart, Segment


@require_safe
def phases(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    ranges = digest.phases if (digest := digest_of(session)) else []
    bars = [
        Bar(
            phase["name"],
            [Segment(phase["lastBeat"] - phase["firstBeat"] + 1)],
            url=link_to(session, phase["firstBeat"]),
            start=phase["firstBeat"] - ranges[0]["firstBeat"],
        )
        for phase in ranges
    ]
    shown = {"digest": digest, "timeline": BarChart("Phases over the beats", bars)}
    return render_tab(request, session, "digests/phases.html", shown)


@require_safe
def facts(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    return render_tab(request, session, "digests/facts.html", {"digest": digest_of(session)})


@require_safe
def diff(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    digest = digest_of(session)
    shown = {"digest": digest, "diff": digest and instructions.diff(digest.facts, session.project)}
    return render_tab(request, session, "digests/diff.html", shown)
