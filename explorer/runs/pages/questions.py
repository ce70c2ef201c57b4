"""Views that ask a question. Changing the header's locked settings first starts a new run."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from explorer.common.errors import Invalid, Outdated
from explorer.common.threads import in_database
from explorer.runs.engine import actions, automatic
from explorer.runs.engine.forecasts import Forecast
from explorer.runs.models import Run
from explorer.runs.pages.cost_check import confirm
from explorer.runs.pages.forms import HeaderForm
from explorer.runs.store import forks, probe_sets, runs
from explorer.runs.store.setups import Setup, choose_model, default_setup, hold_for_page, remember
from explorer.web.http import done
from fanout.scheduler import SCHEDULES


@require_POST
async def start(request: HttpRequest) -> HttpResponse:
    form = HeaderForm.read(request.POST)
    question = actions.check_question(form["text"])
    setup, notices = await _read_header(form, await default_setup())
    await confirm(request, Forecast.of_new_run(setup).ask(question), "ask")
    await in_database(_remember, setup)
    await in_database(hold_for_page, None)
    return await ask_and_open(await in_database(runs.create_run, setup), question, notices)


@require_POST
async def new_run(request: HttpRequest) -> HttpResponse:
    setup, _ = await _read_header(HeaderForm.read(request.POST), await default_setup())
    await in_database(_remember, setup)
    await in_database(hold_for_page, setup)
    return HttpResponseClientRedirect(reverse("runs:home"))


@require_POST
async def ask(request: HttpRequest, run_id: str) -> HttpResponse:
    return await _ask(request, HeaderForm.read(request.POST), run_id)


@require_POST
async def retry(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    turn = await in_database(runs.get_turn, run_id, index)
    return await _ask(request, HeaderForm.read(request.POST) | {"text": turn.question}, run_id)


@require_POST
async def carry(request: HttpRequest, run_id: str) -> HttpResponse:
    """Ask this run's question again, after the conversation that it left behind."""
    run = await in_database(runs.get_run, run_id)
    offer = await in_database(forks.carry_offer, run)
    if not (offer.source and offer.question):
        raise Outdated("There is no conversation to carry over any more. Reload the page.")
    forecast = await _carrying(offer.source, Setup.of(run))
    await confirm(request, forecast.ask(offer.question), "carry over")
    carried = await actions.create(forks.carry_instead, run, offer.source, offer.question)
    await actions.stop(run_id)
    await actions.announce(run_id)
    return await ask_and_open(carried, offer.question, [])


async def ask_and_open(run: Run, question: str, notices: list[str]) -> HttpResponse:
    await actions.ask(run.id, question, notices=notices)
    return HttpResponseClientRedirect(run.get_absolute_url())


async def _ask(request: HttpRequest, form: dict[str, Any], run_id: str) -> HttpResponse:
    question = actions.check_question(form["text"])
    run = await in_database(runs.get_run, run_id)
    current = Setup.of(run)
    for typed in (form["answer_model"], form["fanout_model"]):
        if typed and "/" not in typed:  # Falling back would leave this run for another model.
            remedy = f"Write provider/model, such as {current.answer_model}."
            raise Invalid(f"“{typed}” names no provider, so nothing was asked. {remedy}")
    setup, _ = await _read_header(form, current)
    if setup.locked != current.locked:
        forecast = await _carrying(run, setup) if form["carry"] else Forecast.of_new_run(setup)
        await confirm(request, forecast.ask(question), "ask")
        await in_database(_remember, setup)
        begin = forks.carry_over if form["carry"] else forks.start_beside
        begun = await actions.create(begin, run_id, setup, question)
        return await ask_and_open(begun, question, [])
    forecast = await in_database(Forecast.of_run, run)
    await confirm(request, forecast.ask(question, run.window), "ask")
    if form["reload"]:
        return await ask_and_open(run, question, [])
    await actions.ask(run_id, question)
    return done()


async def _carrying(run: Run, setup: Setup) -> Forecast:
    return Forecast(setup, (await in_database(forks.conversation_of, run)).context_tokens)


async def _read_header(form: dict[str, Any], base: Setup) -> tuple[Setup, list[str]]:
    """The setup that the header's fields describe, and notices about names that fell back."""
    answer_model, answer_notice = choose_model(form["answer_model"], base.answer_model)
    fanout_model, fanout_notice = choose_model(form["fanout_model"], None)
    prompt = form["system_prompt"]
    setup = replace(
        base,
        answer_model=answer_model or base.answer_model,
        fanout_model=fanout_model,
        # A text area respells line ends, which is no change of prompt.
        system_prompt=base.system_prompt
        if prompt.split() == base.system_prompt.split()
        else prompt,
        use_tools=form["use_tools"],
        thinking=form["thinking"],
        schedule=form["schedule"] if form["schedule"] in SCHEDULES else base.schedule,
    )
    if form["compact_at"] is not None:
        share, strategy_id = automatic.read_setting(form["compact_at"], form["compact_with"])
        setup = replace(setup, compact_at=share, compact_with=strategy_id)
    if (name := form["probe_set"]) and name != base.probe_set:
        setup = replace(setup, probe_set=name, probes=await in_database(probe_sets.named, name))
    return setup, [notice for notice in (answer_notice, fanout_notice) if notice]


def _remember(setup: Setup) -> None:
    remember(
        answer_model=str(setup.answer_model),
        fanout_model=str(setup.fanout_model or ""),
        use_tools=setup.use_tools,
        probe_set=setup.probe_set,
    )
