"""The Compact screen: every strategy's version of a session or a Run, and the ways to carry on."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import (
    HttpResponseClientRedirect,
    HttpResponseStopPolling,
    trigger_client_event,
)

from compaction import get_strategy, strategies
from explorer.common.errors import Busy, Invalid, invalid_if
from explorer.common.jobs import stop_all
from explorer.common.threads import in_thread
from explorer.explorations.drafts import changes
from explorer.explorations.drafts.jobs import SummaryJob
from explorer.explorations.drafts.store import read_draft
from explorer.explorations.drafts.versions import Original, Version, live_context
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.tabs import get_session
from explorer.explorations.subjects import open_writer
from explorer.explorations.sync.refresh import refresh
from explorer.runs.engine import actions
from explorer.runs.models import Run
from explorer.runs.pages.handover import destinations, hand_over
from explorer.runs.store import runs
from explorer.runs.store.setups import default_setup
from explorer.web.forms import Flag, Form, Text, Whole
from explorer.web.http import done

Key = int | str
"""A session's row, or a Run's id."""


class _DraftForm(Form):
    strategy = Text()
    fingerprint = Text()
    budget = Whole("The budget")
    text = Text(None, strip=False)
    is_typing = Flag()
    discard = Flag()
    fact = Text(None)
    unpin_fact = Text(None, strip=False)
    back = Text()


class _WriteForm(Form):
    strategy = Text()
    model = Text()
    consent = Text()


@require_safe
def screen(request: HttpRequest, pk: Key) -> HttpResponse:
    if isinstance(original := _original(pk), SourceSession):
        refresh(original)
    elif original.pk != pk:
        return redirect(_address(original))
    shown = _shown(_original(pk))
    shown |= destinations(shown["context"].subject.source, shown["context"].subject.project)
    chosen = shown["chosen"]
    versions = [chosen if s == chosen.strategy else Version(s) for s in strategies()]
    return render(request, "compact/screen.html", shown | _side_by_side(versions))


@require_safe
def cards(request: HttpRequest, pk: Key) -> HttpResponse:
    """The strategies side by side. They load apart, so that the chosen one waits for no other."""
    # The job is looked for first: one that ends meanwhile is then polled once more, not missed.
    job, failure = next(iter(SummaryJob.running(str(pk))), None), SummaryJob.note(str(pk))
    shown = _shown(_original(pk))
    shown |= {"job": job, "failure": failure}
    versions = [shown["context"].version(strategy, shown["draft"]) for strategy in strategies()]
    return render(request, "compact/strategies.html", shown | _side_by_side(versions))


@require_POST
def change(request: HttpRequest, pk: Key) -> HttpResponse:
    """Makes one change to the draft, or none, and draws the parts that follow from it."""
    original, form = _original(pk), _DraftForm.read(request.POST)
    name = live_context(original).subject.session_id
    if form["text"] is not None:
        changes.edit(name, _version(original, form), form["text"])
    elif form["discard"]:
        changes.discard_edit(name, form["strategy"])
    elif form["fact"] is not None:
        changes.pin(name, form["fact"])
    elif form["unpin_fact"] is not None:
        changes.unpin(name, form["unpin_fact"])
    elif form["strategy"] or form["budget"]:
        changes.choose(name, strategy=form["strategy"], budget=form["budget"])
    elif not form["is_typing"]:
        changes.take_rewrites(name)
    if url_has_allowed_host_and_scheme(form["back"], None):
        return HttpResponseRedirect(form["back"], status=303)
    is_typing = form["is_typing"] or form["text"] is not None
    return render(request, "compact/update.html", _shown(original) | {"is_typing": is_typing})


@require_POST
async def write(request: HttpRequest, pk: Key) -> HttpResponse:
    """Has a model write a version, once the user has seen which model and at what price."""
    form, original = _WriteForm.read(request.POST), await in_thread(_original, pk)
    with invalid_if(ValueError):
        strategy = get_strategy(form["strategy"])
    if not strategy.uses_model:
        raise Invalid(f"{strategy.name} needs no model.")
    context = await in_thread(live_context, original)
    draft = await in_thread(read_draft, context.subject.session_id)
    model = await open_writer(context.subject, form["model"])
    job = SummaryJob(pk, context, draft, strategy, model)
    if running := SummaryJob.running(str(pk)):
        raise Busy(f"{running[0].strategy.name} is being written. Wait for it, or stop it.")
    if form["consent"] != job.consent.key:
        shown = {"job": job, "budget": context.budget(draft), "saved": draft.saved.get(strategy.id)}
        return await in_thread(render, request, "compact/consent.html", shown)
    job.start(job.run())
    return trigger_client_event(_changed(), "close-sheet")


@require_safe
def progress(request: HttpRequest, pk: Key) -> HttpResponse:
    if SummaryJob.running(str(pk)):
        return done()
    return trigger_client_event(HttpResponseStopPolling(), "draft-changed")


@require_POST
async def stop(request: HttpRequest, pk: Key) -> HttpResponse:
    SummaryJob.dismiss(str(pk))
    await stop_all(SummaryJob.running(str(pk)))
    return _changed()


@require_POST
def continue_in_tool(request: HttpRequest, pk: Key) -> HttpResponse:
    original = _original(pk)
    version = _version(original, _DraftForm.read(request.POST))
    return hand_over(request, live_context(original).subject, version.messages)


@require_POST
async def continue_here(request: HttpRequest, pk: int) -> HttpResponse:
    session = await in_thread(get_session, pk)
    version = await in_thread(_version, session, _DraftForm.read(request.POST))
    title = session.title or session.public_id
    origin = {
        "kind": "session",
        "label": f"{title}, compacted by {version.strategy.name}",
        "url": _address(session),
    }
    run = await actions.create(
        runs.create_seeded_run, await default_setup(), version.messages, title=title, origin=origin
    )
    return HttpResponseClientRedirect(run.get_absolute_url())


def _changed() -> HttpResponse:
    return trigger_client_event(done(), "draft-changed")


def _original(pk: Key) -> Original:
    """A session that is a Run's copy gives way to the Run, which also has the pins."""
    if isinstance(pk, str):
        return runs.get_run(pk)
    session = get_session(pk)
    return (session.is_run and Run.objects.filter(id=session.key).first()) or session


def _address(original: Original) -> str:
    name = "compact-run" if isinstance(original, Run) else "compact"
    return reverse(f"explorations:{name}", args=[original.pk])


def _version(original: Original, form: dict[str, Any]) -> Version:
    return changes.shown_version(live_context(original), form["strategy"], form["fingerprint"])


def _shown(original: Original) -> dict[str, Any]:
    context = live_context(original)
    draft = read_draft(context.subject.session_id)
    budget = context.budget(draft)
    return {
        "screen": _address(original),
        "original": original,
        "session": None if isinstance(original, Run) else original,
        "context": context,
        "draft": draft,
        "budget": budget,
        "stop": context.budgets.index(budget),
        "chosen": context.chosen(draft),
    }


def _side_by_side(versions: list[Version]) -> dict[str, Any]:
    paid = [version for version in versions if version.strategy.uses_model]
    return {
        "free": [version for version in versions if not version.strategy.uses_model],
        "paid": paid,
        "has_paid": any(version.base for version in paid),
    }
