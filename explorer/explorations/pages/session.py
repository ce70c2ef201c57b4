"""The tabs of one Source Session that need no model."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from compaction.formats.plain_text import full_text
from explorer.common.errors import NotFound
from explorer.explorations.drafts.store import read_draft
from explorer.explorations.lookup import resolve
from explorer.explorations.models import BeatRow, ContentsRow, SourceSession
from explorer.explorations.own_compactions import compare
from explorer.explorations.pages.blocks import fold
from explorer.explorations.pages.tabs import current_session, get_session, render_tab
from explorer.explorations.pages.usage_charts import growth_chart
from explorer.explorations.search.query import Query
from explorer.transcripts.registry import describe_skipped
from explorer.usage.items import within
from explorer.web.charts import Bar, BarChart, LineChart, Segment
from explorer.web.forms import Place

BEATS_PER_PAGE = 50
ENTRIES_PER_PAGE = 200

_TOOLS_SHOWN = 8
_FILES_SHOWN = 10
_SUBAGENTS_SHOWN = 200


@require_safe
def by_id(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(resolve(name))


@require_safe
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    calls = list(session.tools.items())[:_TOOLS_SHOWN]
    bars = [Bar(name, [Segment(number, "green")], f"{number:,}") for name, number in calls]
    shown = {
        "first": session.beat_rows.first(),
        "last": session.beat_rows.last(),
        "tool_chart": BarChart("Tool calls", bars) if bars else None,
        "files": [within(session.project, name) for name in session.files[:_FILES_SHOWN]],
        "subagents": subagents_of(session),
        "origin": SourceSession.objects.filter(public_id=session.forked_from).first(),
        "skipped": describe_skipped(session.skipped),
    }
    return render_tab(request, session, "explorations/overview.html", shown)


@require_safe
def beats(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    wanted = Place.read(request.GET)["beat"]
    place = None if wanted is None else session.beat_rows.filter(number__lt=wanted).count()
    page = _page(request, session.beat_rows.count(), BEATS_PER_PAGE, place)
    rows = list(
        session.beat_rows.all()[page.object_list[0] : page.object_list[-1] + 1] if page else ()
    )
    started = _started_in(session, rows)
    shown = {
        "page": page,
        "growth": _growth(session) if session.beat_count > 1 else None,
        "beats": [(row.beat, started[row.number]) for row in rows],
    }
    return render_tab(request, session, "explorations/beats.html", shown)


@require_safe
def transcript(request: HttpRequest, pk: int) -> HttpResponse:
    """`?beat=` opens at a Beat, and `?at=` with `q=` at a search hit."""
    session = current_session(pk)
    address = Place.read(request.GET)
    place = hit = address["at"]
    if (wanted := address["beat"]) is not None:
        place = session.beat_rows.filter(number=wanted).values_list("start", flat=True).first()
    page = _page(request, session.entry_count, ENTRIES_PER_PAGE, place)
    start = (page.number - 1) * ENTRIES_PER_PAGE
    span = session.entry_rows.filter(position__gte=start, position__lt=start + ENTRIES_PER_PAGE)
    sections = fold(span.defer("extra", "grams"), Query.parse(address["q"]), hit)
    rows = list(session.beat_rows.filter(number__in=sections))
    by_number, started = {row.number: row.beat for row in rows}, _started_in(session, rows)
    shown = {
        "page": page,
        "start": start,
        "sections": [(by_number.get(n), started[n], blocks) for n, blocks in sections.items()],
    }
    return render_tab(request, session, "explorations/transcript.html", shown)


@require_safe
def entry(request: HttpRequest, pk: int, position: int) -> HttpResponse:
    """All of a message that the transcript cut short."""
    if not (row := get_session(pk).entry_rows.filter(position=position).first()):
        raise NotFound("The session has no such message. It may have changed: reload it.")
    message = row.entry.message
    text = "\n\n".join(filter(None, [message.reasoning, full_text(message)]))
    return HttpResponse(text, "text/plain; charset=utf-8")


@require_safe
def compactions(request: HttpRequest, pk: int) -> HttpResponse:
    session = current_session(pk)
    marks = list(session.entry_rows.filter(kind="compaction").values_list("position", "beat"))
    positions, wanted = [position for position, _ in marks], Place.read(request.GET)["at"]
    place = None if wanted is None else max(bisect_right(positions, wanted) - 1, 0)
    page = _page(request, len(marks), 1, place)
    shown: dict[str, Any] = {"page": page, "pinned": read_draft(session.public_id).pins}
    if marks:
        position, beat = marks[page.number - 1]
        since = positions[page.number - 2] if page.number > 1 else 0
        *before, compaction = session.entries(since, position + 1)
        shown |= {"position": position, "beat": beat, "comparison": compare(before, compaction)}
    return render_tab(request, session, "explorations/compactions.html", shown)


def _page(request: HttpRequest, total: int, size: int, place: int | None) -> "Page[int]":
    """The page that holds this place, or else the one that the address names."""
    number = request.GET.get("page") if place is None else place // size + 1
    return Paginator(range(total), size).get_page(number)


def subagents_of(session: SourceSession) -> list[SourceSession]:
    subagents = SourceSession.objects.matching().filter(parent=session).defer("files", "tools")
    return list(subagents.order_by("started_at", "pk")[:_SUBAGENTS_SHOWN])


def _started_in(session: SourceSession, rows: Sequence[BeatRow]) -> dict[int, list[SourceSession]]:
    """The sub-agents by the Beat that was under way when each began."""
    started: dict[int, list[SourceSession]] = defaultdict(list)
    if rows and (subagents := subagents_of(session)):
        nearby = session.beat_rows.filter(number__range=(rows[0].number, rows[-1].number + 1))
        times = list(nearby.exclude(at=None).values_list("number", "at"))
        for subagent in subagents:
            if begun := [number for number, at in times if at and at <= subagent.started_at]:
                started[begun[-1]].append(subagent)
    return started


def _growth(session: SourceSession) -> LineChart | None:
    """A click on a call leads to its Beat."""
    contents = ContentsRow.contents_of(session)
    starts = list(session.beat_rows.values_list("start", "number"))

    def url_of(call: int) -> str:
        position = contents.steps[contents.step_of_call(call)].position
        _, number = starts[max(bisect_right(starts, position, key=itemgetter(0)) - 1, 0)]
        return f"?beat={number}#beat-{number}"

    return growth_chart(contents, url_of) if contents.steps else None
