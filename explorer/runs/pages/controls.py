"""The probe editor, one-off probes, forks and the setting for automatic compaction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from compaction import strategies
from explorer.common.errors import Refusal
from explorer.common.threads import in_database
from explorer.runs.engine import actions, automatic
from explorer.runs.engine.forecasts import Forecast
from explorer.runs.models import ProbeSet
from explorer.runs.pages import presenters, probe_forms
from explorer.runs.pages.cost_check import confirm
from explorer.runs.pages.forms import HeaderForm
from explorer.runs.pages.probe_forms import Draft, EditorForm
from explorer.runs.pages.questions import ask_and_open
from explorer.runs.store import forks, probe_sets, runs
from explorer.runs.store.setups import Setup, default_setup, remember
from explorer.web.http import done
from fanout import Probe


@require_safe
async def open_editor(request: HttpRequest) -> HttpResponse:
    name, run_id = request.GET.get("probe_set", ""), request.GET.get("run", "")
    run = await in_database(runs.get_run, run_id) if run_id else None
    probes, opened = await in_database(probe_forms.to_edit, name, run)
    typed = opened or await in_database(probe_forms.free_name)
    return _editor(request, list(map(Draft.of, probes)), run=run_id, opened=opened, name=typed)


@require_POST
async def rearrange(request: HttpRequest) -> HttpResponse:
    form = EditorForm.read(request.POST)
    drafts, row = probe_forms.rearranged(probe_forms.read_drafts(request.POST), form["action"])
    return _editor(request, drafts, touched=row, **form | {"action": form["action"].split(":")[0]})


@require_POST
async def save_set(request: HttpRequest) -> HttpResponse:
    form = EditorForm.read(request.POST)
    probes = probe_forms.checked(probe_forms.read_drafts(request.POST))
    name = await in_database(probe_forms.save_set, form["name"], probes, form["opened"])
    return await _use(request, name)


@require_POST
async def delete_set(request: HttpRequest) -> HttpResponse:
    await in_database(ProbeSet.objects.filter(name=request.POST.get("opened", "")).delete)
    return await _use(request, probe_sets.STANDARD)


@require_http_methods(["GET", "POST"])
async def one_off(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    turn = await in_database(runs.get_turn, run_id, index)
    if request.method == "GET":
        shown = {"turn": turn, "draft": Draft(), "strategies": strategies()}
        return render(request, "choosing/one_off.html", shown)
    taken = await in_database(lambda: [card.probe_id for card in turn.current_cards()])
    # The probe with this id would rename the run.
    [probe] = probe_forms.checked([Draft(request.POST, prefix="0")], [*taken, "title"])
    probes = [Probe.from_json(probe)]
    await confirm(request, Forecast.of_turn(turn).probe(probes), "run probe")
    await actions.probe(run_id, index, probes)
    return done(close_sheet=True)


@require_http_methods(["GET", "POST"])
async def fork(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    """Ask a turn's question again, as it was or edited, in a new run."""
    turn = await in_database(runs.get_turn, run_id, index)
    if turn.is_seed:
        raise Refusal("That turn has no question to ask again.")
    if request.method == "GET":
        return render(request, "choosing/edit_question.html", {"turn": turn})
    question = actions.check_question(request.POST.get("text", turn.question))
    forecast = Forecast(Setup.of(turn.run), turn.tokens_before).ask(question, turn.run.window)
    await confirm(request, forecast, "ask")
    return await ask_and_open(await actions.create(forks.fork_before, run_id, index), question, [])


@require_POST
async def compact_automatically(request: HttpRequest, run_id: str) -> HttpResponse:
    form = HeaderForm.read(request.POST)
    setting = automatic.read_setting(form["compact_at"], form["compact_with"])
    await actions.change(automatic.configure, run_id, *setting)
    return done()


def _editor(request: HttpRequest, drafts: Sequence[Draft], **shown: Any) -> HttpResponse:
    return render(
        request, "choosing/editor.html", {"drafts": drafts, "strategies": strategies()} | shown
    )


async def _use(request: HttpRequest, name: str) -> HttpResponse:
    """Make this the set of the open run, or of the next one, and show it in the header."""
    if run_id := request.POST.get("run"):
        await actions.change(runs.configure, run_id, probe_set=name)
        return done(close_sheet=True)
    await in_database(remember, probe_set=name)
    header = await in_database(presenters.header, replace(await default_setup(), probe_set=name))
    response = render(request, "runs/probe_set_field.html", header | {"oob": True})
    response["HX-Trigger"] = "close-sheet"
    return response
