"""The pages over all Digests: the overview, and ranked search."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from compaction.context.json_values import Json
from explorer.digests import insights
from explorer.digests.models import OUTCOMES, SOLUTION_TYPES, Digest
from explorer.digests.ranked_search import rank
from explorer.explorations.exploration import Exploration
from explorer.explorations.pages.addresses import url_of
from explorer.explorations.pages.filters import EVERYTHING, Filters
from explorer.web.charts import Bar, BarChart, Segment, Tone
from explorer.web.forms import Address, Text, Words

_ROWS = 10
_HITS = 30
_TONES: dict[str, Tone] = {"yes": "green", "partial": "orange", "no": "red", "unclear": "grey"}


class _RankedForm(Address):
    type = Text()
    tags = Words()


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    filters = replace(Filters.read(request.GET), query="")
    if "days" not in request.GET:
        filters = replace(filters, window=EVERYTHING)
    found = insights.overview(filters.sessions().top_level(), _ROWS)

    def search(**fields: str) -> str:
        kept = {"project": filters.project, "tool": filters.source}
        return f"{reverse('explorations:ranked')}?{urlencode(kept | fields)}"

    spans = [{"name": span["from"], **span} for span in reversed(found["activity"]["spans"])]
    step = found["activity"]["days"]
    charts = [
        _chart("Sessions a day" if step == 1 else f"Sessions in each {step} days", spans),
        BarChart(
            "Outcomes, as a model judged them",
            [_outcomes(kind, search(type=kind["name"])) for kind in found["solutionTypes"]],
        ),
        _chart("Topics", found["topics"], "violet", lambda name: search(q=f'"{name}"')),
        _chart("Tags", found["tags"], "violet", lambda name: search(tags=name)),
        _chart("Tool calls", found["tools"], "green", figure="calls"),
        _chart("Languages", found["languages"], "green"),
    ]
    shown = {"found": found, "charts": [chart for chart in charts if chart.bars]}
    return render(
        request, "digests/overview.html", shown | {"filters": filters, **filters.choices()}
    )


@require_safe
@vary_on_headers("HX-Request")
def ranked(request: HttpRequest) -> HttpResponse:
    filters, form = Filters.read(request.GET), _RankedForm.read(request.GET)
    kind, tags = form["type"], [tag.strip() for tag in form["tags"].split(",")[:20] if tag.strip()]
    within = filters.sessions(ever=True) if filters.narrows else None
    hits = rank(filters.query, tags=tags, solution_type=kind, within=within, limit=_HITS)
    asked = " ".join(filter(None, [filters.query, *tags, kind]))
    members = [hit.digest.session for hit in hits]
    shown = {
        "filters": filters,
        "asked": asked,
        "hits": hits,
        "is_full": len(hits) == _HITS,
        "grouped": hits
        and url_of(Exploration.of(members, asked, reasons=[f"ranked for “{asked}”"])),
        "any_digest": Digest.objects.exists(),
    }
    if "HX-Request" in request.headers:
        return render(request, "digests/hits.html", shown)
    shown |= {"kinds": SOLUTION_TYPES, **filters.choices()}
    return render(request, "digests/ranked.html", shown)


def _chart(
    title: str,
    rows: Sequence[Json],
    tone: Tone = "blue",
    url: Callable[[str], str] = lambda name: "",
    figure: str = "sessions",
) -> BarChart:
    bars = (
        Bar(r["name"], [Segment(r[figure], tone)], f"{r[figure]:,}", url(r["name"])) for r in rows
    )
    return BarChart(title, list(bars))


def _outcomes(kind: Json, url: str) -> Bar:
    parts = [
        Segment(n, _TONES[end], OUTCOMES[end], f"{n:,}") for end, n in kind["outcomes"].items()
    ]
    return Bar(kind["name"], parts, f"{kind['sessions']:,}", url)
