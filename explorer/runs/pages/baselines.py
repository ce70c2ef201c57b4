"""Views of a baseline's sheet (its losses, editable summary and handoff), and of pins."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from compaction import handoff
from compaction.edits import summary_of
from explorer.common.errors import Refusal
from explorer.common.scores import Scores
from explorer.runs.compare.losses import Loss
from explorer.runs.engine import actions
from explorer.runs.pages.forms import AdoptForm, PinForm
from explorer.runs.pages.handover import destinations, hand_over
from explorer.runs.store import pins, runs, switches
from explorer.runs.store.baselines import Baseline, baseline_of
from explorer.runs.store.contexts import live_context
from explorer.runs.store.subjects import run_subject
from explorer.web.http import done, download


@require_safe
def loss(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    baseline = baseline_of(runs.get_card(run_id, index, probe_id))
    found = Loss(baseline, only_lost="lost" in request.GET)
    page = Paginator(found.pages, 1).get_page(request.GET.get("page"))
    rows = [(row, found.marked(row)) for row in page[0]]
    return _sheet(request, "loss", baseline, loss=found, page=page, rows=rows)


@require_safe
def summary(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    return _sheet(request, "summary", baseline_of(runs.get_card(run_id, index, probe_id)))


@require_safe
def hand_off(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    baseline = baseline_of(runs.get_card(run_id, index, probe_id))
    title = str(baseline.card.turn.run)
    text = handoff(baseline.messages, title)
    if "download" not in request.GET:
        return _sheet(request, "handoff", baseline, text=text)
    name = f"{slugify(title)[:60] or 'run'}-handoff.md"
    return download(text, "text/markdown; charset=utf-8", name)


@require_http_methods(["GET", "POST"])
def elsewhere(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    """Continue from a baseline, perhaps edited, in a coding tool."""
    card = runs.get_card(run_id, index, probe_id)
    baseline = baseline_of(card, AdoptForm.read(request.POST)["summary"])
    if request.method == "GET":
        scores = Scores.between(baseline.context.messages, baseline.messages)
        return _sheet(request, "elsewhere", baseline, scores=scores, **destinations())
    return hand_over(request, run_subject(card.turn.run), baseline.messages)


@require_POST
async def adopt(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    """Continue from a baseline, perhaps edited, and go to the run if this is another page."""
    form = AdoptForm.read(request.POST)
    switch = await actions.switch(switches.continue_from, run_id, index, probe_id, **form)
    url = switch.run.get_absolute_url()
    if request.headers.get("HX-Current-URL", "").partition("?")[0].partition("#")[0].endswith(url):
        return done(close_sheet=True)
    return HttpResponseClientRedirect(url)


@require_POST
async def pin(request: HttpRequest, run_id: str) -> HttpResponse:
    """Pin or unpin one thing, then show again the sheet that it was pressed in."""
    form = PinForm.read(request.POST)
    if form["unpin_fact"] is not None:
        await actions.change(pins.unpin_fact, run_id, form["unpin_fact"])
    elif position := form["message"] or form["unpin_message"]:
        await actions.change(pins.pin_message, run_id, position, pinned=bool(form["message"]))
    elif form["fact"] is not None:
        await actions.change(pins.pin_fact, run_id, form["fact"])
    else:
        raise Refusal("Name a message or a fact to pin.")
    if not url_has_allowed_host_and_scheme(form["back"], None):
        return done()
    return HttpResponseRedirect(form["back"], status=303)


def _sheet(request: HttpRequest, tab: str, baseline: Baseline, **shown: Any) -> HttpResponse:
    card = baseline.card
    run = card.turn.run
    in_force = bool(run.switch and run.switch.card_id == card.pk)
    messages = baseline.messages
    shown |= {
        "tab": tab,
        "run": run,
        "card": card,
        "index": card.turn.index,
        "baseline": baseline,
        "summary": summary_of(messages),
        "in_force": in_force,
        "behind": in_force and live_context(run).messages[: len(messages)] != messages,
    }
    return render(request, f"choosing/{tab}.html", shown)
