"""Asking from the page, where the header decides whether the question opens a new run."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from explorer.common.errors import Refusal
from explorer.common.threads import in_database
from explorer.runs.engine import actions, automatic
from explorer.runs.models import Run
from explorer.runs.store import forks, probe_sets, runs
from explorer.runs.store.setups import Setup, choose_model, default_setup, remember
from explorer.web.http import done
from fanout.scheduler import SCHEDULES


@require_POST
async def start(request: HttpRequest) -> HttpResponse:
    question = actions.check_question(request.POST.get("text", ""))
    setup, notices = await _read_header(request.POST, await default_setup())
    await in_database(_remember, setup)
    return await ask_and_open(await in_database(runs.create_run, setup), question, notices)


@require_POST
async def new_run(request: HttpRequest) -> HttpResponse:
    setup, _ = await _read_header(request.POST, await default_setup())
    await in_database(_remember, setup)
    return HttpResponseClientRedirect(reverse("runs:home"))


@require_POST
async def ask(request: HttpRequest, run_id: str) -> HttpResponse:
    return await _ask(request.POST, run_id, request.POST.get("text", ""))


@require_POST
async def retry(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    turn = await in_database(runs.get_turn, run_id, index)
    return await _ask(request.POST, run_id, turn.question)


@require_POST
async def carry(request: HttpRequest, run_id: str) -> HttpResponse:
    """Ask this run's first question again, after the conversation that it left behind."""
    first = await in_database(runs.get_turn, run_id, 0)
    if first.run.origin.get("kind") != "settings":
        raise Refusal("This run left no conversation behind.")
    carried = await actions.create(forks.carry_over, first.run.origin["run"], Setup.of(first.run))
    await actions.stop(run_id)
    return await ask_and_open(carried, first.question, [])


async def ask_and_open(run: Run, question: str, notices: list[str]) -> HttpResponse:
    await actions.ask(run.id, question, notices=notices)
    return HttpResponseClientRedirect(run.get_absolute_url())


async def _ask(form: QueryDict, run_id: str, text: str) -> HttpResponse:
    question = actions.check_question(text)
    run = await in_database(runs.get_run, run_id)
    current = Setup.of(run)
    setup, notices = await _read_header(form, current)
    if setup.locked != current.locked:
        await in_database(_remember, setup)
        begin = forks.carry_over if "carry" in form else forks.start_beside
        return await ask_and_open(await actions.create(begin, run_id, setup), question, notices)
    if "reload" in form:
        return await ask_and_open(run, question, notices)
    await actions.ask(run_id, question, notices=notices)
    return done()


async def _read_header(form: QueryDict, base: Setup) -> tuple[Setup, list[str]]:
    """The setup that the header's fields describe, and notices about names that fell back."""
    typed = form.get("answer_model", "")
    default = base.answer_model if "/" in typed else (await default_setup()).answer_model
    answer_model, answer_notice = choose_model(typed, default)
    fanout_model, fanout_notice = choose_model(form.get("fanout_model", ""), None)
    prompt = form.get("system_prompt", "").replace("\r\n", "\n").strip()
    setup = replace(
        base,
        answer_model=answer_model or default,
        fanout_model=fanout_model,
        # A text area respells line ends, which is no change of prompt.
        system_prompt=base.system_prompt
        if prompt.split() == base.system_prompt.split()
        else prompt,
        use_tools="use_tools" in form,
        thinking="thinking" in form,
        schedule=next((name for name in SCHEDULES if name == form.get("schedule")), base.schedule),
    )
    if "compact_at" in form:
        share, strategy_id = automatic.read_setting(
            form.get("compact_at", ""), form.get("compact_with", "")
        )
        setup = replace(setup, compact_at=share, compact_with=strategy_id)
    if (name := form.get("probe_set")) and name != base.probe_set:
        setup = replace(setup, probe_set=name, probes=await in_database(probe_sets.named, name))
    return setup, [notice for notice in (answer_notice, fanout_notice) if notice]


def _remember(setup: Setup) -> None:
    remember(
        answer_model=str(setup.answer_model),
        fanout_model=str(setup.fanout_model or ""),
        use_tools=setup.use_tools,
        probe_set=setup.probe_set,
    )
