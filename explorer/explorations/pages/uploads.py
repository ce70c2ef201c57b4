"""Uploading files, and listing and deleting the uploads."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from explorer.common.threads import on_loop
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.intake import CHANGED
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.explorations.sync.deletion import DeletionJob, start_deletion
from explorer.explorations.sync.syncer import sync_file
from explorer.explorations.sync.uploads import Upload, all_uploads, find_upload, keep
from explorer.transcripts.base.files import TranscriptError

_SESSIONS_SHOWN = 20


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    """A small file is read at once. A large one is left to the sync job."""
    kept: list[Upload] = []
    sessions: list[SourceSession] = []
    refused: list[tuple[str, str]] = []
    for file in request.FILES.getlist("files"):
        try:
            with keep(file.name or "", file.chunks()) as path:
                if not Upload.at(path).is_large:
                    sessions += sync_file(path)
            kept.append(Upload.at(path))
        except TranscriptError as error:
            refused.append((file.name or "", str(error)))
    is_clean = not refused and not any(each.problem or each.is_large for each in kept)
    if len(sessions) == 1 and is_clean:
        return HttpResponseClientRedirect(sessions[0].get_absolute_url())
    if any(each.is_waiting for each in kept):
        on_loop(start_sync)
    return _outcome(request, kept, refused)


@require_POST
def progress(request: HttpRequest) -> HttpResponse:
    kept = [each for each in all_uploads() if each.id in request.GET.getlist("id")]
    if any(each.is_waiting for each in kept) and not latest_sync().error:
        on_loop(start_sync)  # The one that was running may have begun before they came.
    return _outcome(request, kept)


@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    return _listed(request)


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    """The other exports are read again for its conversations, so any large upload means a job."""
    doomed = find_upload(name)
    if any(each.is_large for each in all_uploads()):
        on_loop(start_deletion, doomed)
    else:
        doomed.delete()
    if "leave" in request.GET:
        return HttpResponseClientRedirect(reverse("explorations:index"))
    return _listed(request)


def _listed(request: HttpRequest) -> HttpResponse:
    """It polls while an upload is being deleted. A deletion that failed is told of once."""
    jobs = DeletionJob.running()
    going = {job.subject for job in jobs}
    failures = {name: DeletionJob.note(name) for name in DeletionJob.unfinished().keys() - going}
    for name in failures:
        DeletionJob.dismiss(name)
    shown = {
        "jobs": jobs,
        "failures": filter(None, failures.values()),
        "uploads": [each for each in all_uploads() if each.id not in going],
    }
    page = render(request, "explorations/uploads.html", shown)
    return page if jobs else trigger_client_event(page, CHANGED)


def _outcome(
    request: HttpRequest, kept: Sequence[Upload], refused: Sequence[tuple[str, str]] = ()
) -> HttpResponse:
    sync = latest_sync()
    is_waiting = any(each.is_waiting for each in kept)
    sessions = SourceSession.objects.matching().filter(file__in=[each.file for each in kept])
    shown = {
        "uploads": kept,
        "refused": refused,
        "sessions": sessions[:_SESSIONS_SHOWN],
        "total": (total := sessions.count()),
        "unlisted": max(total - _SESSIONS_SHOWN, 0),
        "job": sync if is_waiting else None,
        "query": urlencode({"id": [each.id for each in kept]}, doseq=True),
    }
    is_poll = request.headers.get("HX-Trigger") == "upload-outcome"
    template = "upload_outcome" if is_poll else "uploaded"
    page = render(request, f"explorations/{template}.html", shown)
    return page if is_waiting else trigger_client_event(page, CHANGED)
