"""A session's first tab: where its tokens and its money went."""

from heapq import nlargest

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from compaction.registry import free_strategy_ids
from explorer.common.scores import Scores
from explorer.common.threads import on_own_loop
from explorer.explorations.lookup import short_id
from explorer.explorations.models import ContentsRow, SourceSession
from explorer.explorations.pages import usage_charts as charts
from explorer.explorations.pages.context_map import ContextMap
from explorer.explorations.pages.session import subagents_of
from explorer.explorations.pages.tabs import current_session, get_session, render_tab
from explorer.explorations.usage.lookup import stored_report
from explorer.transcripts.registry import describe_skipped
from explorer.transcripts.umwelten import RUNS
from explorer.usage import replay, summary
from explorer.usage.contents import Contents
from explorer.usage.session_report import SessionReport
from explorer.web.charts import LineChart, Series
from explorer.web.forms import Address, Form, Text, Texts, Whole
from explorer.web.reports import cache_chart, report_download

_BREAKS_SHOWN = 50


class _Place(Address):
    beat = Whole()
    call = Whole()
    open = Texts()


class _WhatIf(Form):
    strategy = Text(replay.STRATEGY)
    threshold = Whole("The threshold")


@require_safe
def tab(request: HttpRequest, pk: int) -> HttpResponse:
    """`?beat=` or `?call=` chooses the request that is shown, and `open=` goes down into it."""
    session = current_session(pk)
    report = stored_report(session)
    costliest_breaks = nlargest(_BREAKS_SHOWN, report.breaks, key=lambda each: each.tokens)
    shown = {
        "report": report,
        "is_run": session.source == RUNS,
        "skipped": describe_skipped(session.skipped),
        "money": summary.money(report),
        "fullness": summary.fullness(report),
        "cache": summary.cache(report),
        "spending_bar": charts.spending_bar(report),
        "fullness_bar": report.context and charts.fullness_bar(report.context),
        "hit_bar": charts.hit_bar(report.total),
        "cache_chart": cache_chart(report.groups()[:12]) if len(report.groups()) > 1 else None,
        "subagents": subagents_of(session),
        "breaks": costliest_breaks,
        "costliest": [(each, charts.TONES[each.part]) for each in report.costliest],
        "waste": [(each, charts.TONES[each.part]) for each in report.waste],
        **(_context_panel(request, session, report) if report.context else {}),
    }
    return render_tab(request, session, "usage/tab.html", shown)


@require_safe
def outlook(request: HttpRequest, pk: int) -> HttpResponse:
    session = get_session(pk)
    recorded = list(session.entries()), session.calls(), ContentsRow.contents_of(session)
    found = on_own_loop(replay.outlook, *recorded, timezone.now())
    return render(request, "usage/outlook.html", {"outlook": found})


@require_safe
def what_if(request: HttpRequest, pk: int) -> HttpResponse:
    session, form = get_session(pk), _WhatIf.read(request.GET)
    contents = ContentsRow.contents_of(session)
    past = on_own_loop(replay.replay, list(session.entries()), session.calls(), contents, **form)
    shown = {
        "session": session,
        "replay": past,
        "strategies": free_strategy_ids(),
        "scores": Scores.of(past.scorecard),
        "chart": _replay_chart(contents, past) if past.cuts else None,
    }
    return render(request, "usage/what_if.html", shown)


@require_safe
def download(request: HttpRequest, pk: int, suffix: str) -> HttpResponse:
    session = get_session(pk)
    return report_download(stored_report(session), f"report-{short_id(session)}", suffix)


def _context_panel(
    request: HttpRequest, session: SourceSession, report: SessionReport
) -> dict[str, object]:
    place, contents = _Place.read(request.GET), report.contents
    beats, step = session.beat_rows.all(), len(contents.steps) - 1
    if place["beat"] is not None and (row := beats.filter(number__lte=place["beat"]).last()):
        step = contents.step_before(row.end)
    elif place["call"] is not None:
        step = contents.step_of_call(place["call"])
    context = report.context_at(step)
    return {
        "growth": charts.growth_chart(contents, "?call={}#context".format, report.breaks, context),
        "map": ContextMap(session.pk, context, place["open"] or []),
        "beat": beats.filter(start__lte=contents.steps[step].position).last(),
    }


def _replay_chart(contents: Contents, past: replay.Replay) -> LineChart:
    steps = sorted({*charts.drawn_steps(contents), *past.cuts, *(max(n - 1, 0) for n in past.cuts)})
    real = [(contents.call_number(step), contents.steps[step].tokens) for step in steps]
    compacted = [(contents.call_number(step), past.sizes[step]) for step in steps]
    series = [Series("As it was", real, "grey"), Series(f"With {past.strategy}", compacted)]
    return LineChart("The context as it was, and as it would have been", series, x_name="Call")
