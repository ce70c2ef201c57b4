"""The `D` key: consent where it is needed, then progress in the session's own slot."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh, reswap, retarget, trigger_client_event

from explorer.common.errors import Refusal
from explorer.common.jobs import stop_all
from explorer.common.threads import in_thread
from explorer.digests.builds import Build
from explorer.digests.models import digest_of
from explorer.digests.pages.forms import ReaderForm
from explorer.digests.pages.jobs import DigestJob
from explorer.digests.pipeline import Recipe
from explorer.digests.readers import open_reader
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.tabs import get_session


@require_POST
async def start(request: HttpRequest, pk: int) -> HttpResponse:
    """Starts a Digest. Asks first if text would leave the machine or replace a current one."""
    session = await in_thread(get_session, pk)
    if DigestJob.running(str(pk)):
        return await _slot(request, pk)
    form = ReaderForm.read(request.POST)
    model = await open_reader(form["model"])
    only = SourceSession.objects.filter(pk=pk)
    build = await Build.plan(only, model, await Recipe.for_model(model), force=True)
    if not build.items:
        raise Refusal("There is nothing to digest: nothing in this session was asked or answered.")
    digest = await in_thread(digest_of, session)
    is_current = bool(digest and digest.complete and not digest.is_stale)
    consent = build.consent
    if form["consent"] != consent.key and (consent.is_needed or is_current or form["review"]):
        shown = {"session": session, "consent": consent, "is_current": is_current}
        sheet = await _render(request, "digests/consent.html", shown)
        return retarget(reswap(sheet, "innerHTML"), "#sheet-body")
    if not DigestJob.running(str(pk)):
        (job := DigestJob(build)).start(job.run())
    return trigger_client_event(await _slot(request, pk), "close-sheet")


@require_safe
async def progress(request: HttpRequest, pk: int) -> HttpResponse:
    if jobs := DigestJob.running(str(pk)):
        return await _render(request, "digests/progress.html", {"job": jobs[0]})
    if not DigestJob.note(str(pk)) and "detail" in request.GET:
        return HttpResponseClientRefresh()
    return await _slot(request, pk)


@require_POST
async def stop(request: HttpRequest, pk: int) -> HttpResponse:
    DigestJob.dismiss(str(pk))
    await stop_all(DigestJob.running(str(pk)))
    return await _slot(request, pk)


async def _slot(request: HttpRequest, pk: int) -> HttpResponse:
    session = await in_thread(get_session, pk)
    slot = await _render(request, "digests/slot.html", {"session": session})
    return retarget(reswap(slot, "outerHTML"), f"#digest-{pk}")


async def _render(request: HttpRequest, template: str, shown: dict[str, Any]) -> HttpResponse:
    """Renders with `detail` set on a session's own page, and unset in a row of a list."""
    return await in_thread(render, request, template, shown | {"detail": "detail" in request.GET})
