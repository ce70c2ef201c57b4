"""Views behind the run page's buttons: stop, undo, rename, delete and the like."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from explorer.common.threads import in_database, in_thread
from explorer.runs.engine import actions
from explorer.runs.engine.forecasts import Forecast
from explorer.runs.engine.turns import probes_due
from explorer.runs.pages.cost_check import confirm
from explorer.runs.pages.forms import HeaderForm
from explorer.runs.store import runs, switches
from explorer.web.http import done


@require_POST
async def stop(request: HttpRequest, run_id: str) -> HttpResponse:
    await actions.stop(run_id)
    return done()


@require_POST
async def continue_from(
    request: HttpRequest, run_id: str, index: int, probe_id: str
) -> HttpResponse:
    await actions.switch(switches.continue_from, run_id, index, probe_id)
    return done(close_sheet=True)


@require_POST
async def restore(request: HttpRequest, run_id: str) -> HttpResponse:
    await actions.switch(switches.restore, run_id)
    return done()


@require_POST
async def undo(request: HttpRequest, run_id: str) -> HttpResponse:
    await actions.switch(switches.undo, run_id)
    return done()


@require_POST
async def probe(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    turn = await in_database(runs.get_turn, run_id, index)
    probes = await in_database(probes_due, turn)
    await confirm(request, Forecast.of_turn(turn).probe(probes), "fan out")
    await actions.probe(run_id, index)
    return done()


@require_POST
async def rerun(request: HttpRequest, run_id: str, index: int, probe_id: str) -> HttpResponse:
    card = await in_database(runs.get_card, run_id, index, probe_id)
    await confirm(request, Forecast.of_turn(card.turn).probe([card.probe]), "run again")
    await actions.probe(run_id, index, [card.probe])
    return done()


@require_POST
async def configure(request: HttpRequest, run_id: str) -> HttpResponse:
    form = HeaderForm.read(request.POST)
    await actions.change(
        runs.configure, run_id, probe_set=form["probe_set"], schedule=form["schedule"]
    )
    return done()


@require_http_methods(["GET", "POST"])
async def rename(request: HttpRequest, run_id: str) -> HttpResponse:
    if request.method == "POST":
        await actions.change(runs.rename, run_id, request.POST.get("title", ""))
        return done(close_sheet=True)
    return render(request, "runs/rename.html", {"run": await in_thread(runs.get_run, run_id)})


@require_POST
async def delete(request: HttpRequest, run_id: str) -> HttpResponse:
    await actions.delete(run_id)
    return HttpResponseClientRedirect(reverse("runs:home"))
