"""Views of a turn's comparison page, which polls for changes while a job runs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from compaction import strategies
from explorer.common.jobs import stop_all
from explorer.common.threads import in_thread
from explorer.runs.compare import forecasts, quizzes, sweep, trials, way_in
from explorer.runs.compare.work import Work, answered_turn, work_on
from explorer.runs.pages.cost_check import confirm
from explorer.runs.pages.forms import BudgetForm, QuizForm, TrialForm
from explorer.runs.pages.standings import Standings


@require_safe
async def page(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    def draw(work: Work | None) -> HttpResponse:
        turn = answered_turn(run_id, index)
        standings = Standings(turn, work)
        shown = {
            "budget": standings.comparison.budget or sweep.suggested_budget(turn),
            "most_questions": quizzes.MOST_QUESTIONS,
        }
        return render(request, "choosing/compare.html", _shown(standings) | shown)

    return await in_thread(draw, work_on(run_id, index))


@require_safe
async def progress(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    return await _update(request, run_id, index, request.GET.get("of", ""))


@require_POST
async def compare(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    form = BudgetForm.read(request.POST)
    budget, with_model = form["budget"] or 0, form["with_model"]
    forecast = await in_thread(forecasts.of_sweep, run_id, index, budget, with_model=with_model)
    await confirm(request, forecast, "compare")
    await sweep.compare(run_id, index, budget, with_model=with_model)
    return await _update(request, run_id, index, "compare")


@require_POST
async def quiz(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    form = QuizForm.read(request.POST)
    count = None if form["same"] else form["count"] or 0
    await confirm(request, await in_thread(forecasts.of_quiz, run_id, index, count), "run the quiz")
    await quizzes.quiz(run_id, index, count)
    return await _update(request, run_id, index, "quiz")


@require_POST
async def try_question(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    form = TrialForm.read(request.POST)
    forecast = await in_thread(forecasts.of_trial, run_id, index, form["text"], form["context"])
    await confirm(request, forecast, "try")
    await trials.try_question(run_id, index, form["text"], form["context"])
    return await _update(request, run_id, index, "try")


@require_POST
async def adopt_answer(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    key = request.POST.get("key", "")
    await confirm(request, await in_thread(forecasts.of_adoption, run_id, index, key), "adopt")
    await trials.adopt(run_id, index, key, request.POST.get("mark", ""))
    return HttpResponseClientRedirect(reverse("runs:run", args=[run_id]))


@require_POST
async def stop(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    work = work_on(run_id, index)
    await stop_all([work] if work else [])
    return await _update(request, run_id, index, work.kind if work else "")


@require_POST
async def fit(request: HttpRequest, run_id: str, index: int) -> HttpResponse:
    offer = await way_in.offer(run_id, index, BudgetForm.read(request.POST)["budget"])
    shown = {"offer": offer, "run_id": run_id, "index": index}
    return render(request, "choosing/way_in.html", shown)


async def _update(request: HttpRequest, run_id: str, index: int, kind: str) -> HttpResponse:
    def draw(work: Work | None) -> HttpResponse:
        standings = Standings(answered_turn(run_id, index), work)
        # Nothing new is stored while a call is under way, but a trial's answers are streaming.
        same = work and kind != "try" and request.GET.get("seen") == standings.turn.run.version
        shown = _shown(standings) | {"changed": "" if same else kind, "oob": True}
        return render(request, "choosing/update.html", shown)

    return await in_thread(draw, work_on(run_id, index))


def _shown(standings: Standings) -> dict[str, object]:
    turn = standings.turn
    return {
        "standings": standings,
        "strategies": strategies(),
        "comparison": standings.comparison,
        "work": standings.work,
        "turn": turn,
        "run": turn.run,
    }
