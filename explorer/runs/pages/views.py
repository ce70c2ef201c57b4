"""The pages and fragments that only read."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join
from django.views.decorators.http import require_safe

from compaction.context.sizes import Sizer
from explorer import providers
from explorer.common.threads import in_thread
from explorer.runs.models import Run, Turn
from explorer.runs.pages import presenters
from explorer.runs.store import contexts
from explorer.runs.store.runs import get_run, get_turn
from explorer.runs.store.setups import Setup, page_setup
from explorer.web.forms import Place

RUNS_PER_PAGE = 50
MESSAGES_PER_PAGE = 100


@require_safe
async def home(request: HttpRequest) -> HttpResponse:
    return await in_thread(_page, request, await page_setup(), {})


@require_safe
def run_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_run(run_id)
    window = presenters.turn_window(run, Place.read(request.GET)["turn"])
    shown = {"run": run, "window": window, "status": presenters.status_of(run), "open_id": run.id}
    return _page(request, Setup.of(run), shown)


@require_safe
def run_list(request: HttpRequest) -> HttpResponse:
    address = Place.read(request.GET)
    listing = _listing(address["q"], address["from"] or 0)
    return render(request, "runs/list.html", listing | {"open_id": request.GET.get("open", "")})


@require_safe
async def model_options(request: HttpRequest) -> HttpResponse:
    models = await providers.list_models()
    return HttpResponse(format_html_join("", '<option value="{}"></option>', zip(models)))


@require_safe
def context(request: HttpRequest, run_id: str) -> HttpResponse:
    index = Place.read(request.GET)["turn"]
    turn = None if index is None else get_turn(run_id, index)
    run = turn.run if turn else get_run(run_id)
    shown = contexts.turn_context(turn) if turn else contexts.live_context(run)
    pairs = list(zip(shown.positions, shown.messages, strict=True))
    page = Paginator(pairs, MESSAGES_PER_PAGE).get_page(request.GET.get("page"))
    size = Sizer(run.token_scale).total
    rows = [{"position": p, "message": m, "tokens": size([m])} for p, m in page]
    return render(
        request,
        "runs/context.html",
        {
            "run": run,
            "turn": turn,
            "page": page,
            "rows": rows,
            "tokens": run.sizer.total(shown.messages),
            "tool_tokens": run.token_overhead,
            "unfold": len(rows) <= 6,
        },
    )


def _page(request: HttpRequest, setup: Setup, shown: dict[str, Any]) -> HttpResponse:
    return render(request, "runs/page.html", presenters.header(setup) | _listing("", 0) | shown)


def _listing(query: str, start: int) -> dict[str, Any]:
    runs = Run.objects.listed().defer("probes", "system_prompt")
    for word in query.split()[:12]:
        said = Q(question__icontains=word[:200]) | Q(answer__icontains=word[:200])
        mentioned = Exists(Turn.objects.filter(said, run=OuterRef("pk")))
        named = Q(title__icontains=word[:200]) | Q(answer_model__icontains=word[:200])
        runs = runs.filter(named | mentioned)
    found = list(runs[start : start + RUNS_PER_PAGE + 1])
    more_from = start + RUNS_PER_PAGE if len(found) > RUNS_PER_PAGE else None
    return {"runs": found[:RUNS_PER_PAGE], "more_from": more_from, "query": query}
