"""The list of sessions, which a query turns into search results."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from explorer.common.threads import on_loop
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.filters import Filters
from explorer.explorations.pages.intake import sync_context
from explorer.explorations.pages.marks import list_mark
from explorer.explorations.search.full_text import search
from explorer.explorations.search.query import Query
from explorer.explorations.search.rounds import Found, rounds
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.transcripts.registry import SOURCES
from explorer.transcripts.survey import silent_stores
from explorer.web.forms import Place

SESSIONS_PER_PAGE = 40

_HITS_PER_PAGE = 50
_HITS_PER_SESSION = 3
_ROUNDS_PER_PAGE = 3
_ENOUGH_FOUND = 8
_TITLES_SHOWN = 5
_SUBAGENTS_SHOWN = 20
_MOST_SEEN = 400
_CODE_SIGNS = re.compile(r"[(){}\[\]=;<>]")


@dataclass(frozen=True, slots=True)
class Row:
    """What `row.html` shows."""

    session: SourceSession
    subagents: Sequence[SourceSession] = ()
    subagent_count: int = 0


@require_safe
@vary_on_headers("HX-Request")
def index(request: HttpRequest) -> HttpResponse:
    is_page = "HX-Request" not in request.headers
    if is_page and not latest_sync().finished_at:
        on_loop(start_sync)
    mark = is_page and list_mark()  # taken first, so that a change meanwhile is not missed
    filters = Filters.read(request.GET)
    results = _search(filters, request.GET) if filters.query else _list(filters, request.GET)
    shown = {"filters": filters, **results}
    if is_page:
        shown |= filters.choices() | sync_context() | {"mark": mark}
        return render(request, "explorations/index.html", shown)
    is_more = request.headers.get("HX-Trigger") == "more"
    return render(request, f"explorations/{'items' if is_more else 'results'}.html", shown)


def rows_for(sessions: Sequence[SourceSession]) -> list[Row]:
    prefetch_related_objects(sessions, "digest")
    children: dict[int | None, list[SourceSession]] = defaultdict(list)
    subagents = SourceSession.objects.matching().filter(parent__in=sessions)
    for subagent in subagents.defer("files", "tools").order_by("started_at", "pk"):
        children[subagent.parent_id].append(subagent)
    return [Row(s, children[s.pk][:_SUBAGENTS_SHOWN], len(children[s.pk])) for s in sessions]


def _list(filters: Filters, params: QueryDict) -> dict[str, Any]:
    chosen = filters.sessions().top_level().sorted_by(filters.order)
    start = Place.read(params)["from"] or 0
    end, total = start + SESSIONS_PER_PAGE, chosen.count()
    return {
        "rows": rows_for(list(chosen.defer("files")[start:end])),
        "total": total,
        "older": filters.sessions(ever=True).top_level().count() - total,
        "more": _address(params, {"from": end}) if end < total else "",
        "readable": sorted(each.label for each in SOURCES.values() if each.locate),
        "silent_stores": silent_stores,  # called only if the list is empty
    }


def _search(filters: Filters, params: QueryDict) -> dict[str, Any]:
    before = Place.read(params)["before"]
    if filters.session is not None:
        return _search_one(filters, params, before)
    seen = Place.read(params)["seen"]
    search_in = partial(rounds, filters.query, anywhere=filters.anywhere)
    found: list[Found] = []
    if titled := [] if before else _titled(filters):
        seen += [session.pk for session in titled]
        within = filters.sessions().filter(pk__in=seen)
        found += chain.from_iterable(each.found for each in search_in(within))
    cursor = None
    for each in islice(search_in(filters.sessions(), before=before, seen=seen), _ROUNDS_PER_PAGE):
        found, cursor = found + each.found, each.cursor
        if len(found) >= _ENOUGH_FOUND:
            break
    found.sort(key=lambda each: each.hits[0].tier)
    is_verbatim = bool(found) and found[0].hits[0].tier == 0
    hit = [each.session.pk for each in found]
    onward = {"before": cursor, "seen": "-".join(map(str, [*seen, *hit][-_MOST_SEEN:]))}
    return {
        "rows": rows_for([session for session in titled if session.pk not in hit]),
        "found": found,
        "is_pasted_code": is_verbatim and _CODE_SIGNS.search(filters.query),
        "hits_shown": _HITS_PER_SESSION,
        "more": _address(params, onward) if cursor else "",
    }


def _search_one(filters: Filters, params: QueryDict, before: int | None) -> dict[str, Any]:
    within, limit = filters.sessions(), _HITS_PER_PAGE
    hits = search(
        filters.query, within=within, limit=limit, before=before, anywhere=filters.anywhere
    )
    return {
        "only": SourceSession.objects.filter(pk=filters.session or 0).first(),
        "found": [Found(hits[0].session, hits)] if hits else [],
        "hits_shown": limit,
        "more": _address(params, {"before": hits[-1].cursor}) if len(hits) == limit else "",
    }


def _titled(filters: Filters) -> list[SourceSession]:
    """The sessions whose title matches. A title may hold words that no message does."""
    sessions = filters.sessions()
    for term in Query.parse(filters.query).terms[:12]:
        sessions = sessions.filter(title__icontains=term)
    return list(sessions.defer("files")[:_TITLES_SHOWN])


def _address(params: QueryDict, changes: dict[str, Any]) -> str:
    changed = params.copy()
    for key, value in changes.items():
        changed[key] = str(value)
    return f"?{changed.urlencode()}"
