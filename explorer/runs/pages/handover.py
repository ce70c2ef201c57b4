"""Continuing in a coding tool: what `compact/continue.html` offers, and the response to it."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from compaction import Message
from explorer.common.errors import Invalid
from explorer.handover.once import write_once
from explorer.handover.resume import Handover
from explorer.transcripts.stores import STORES
from explorer.transcripts.subjects import Subject
from explorer.web.forms import Form, Text
from explorer.web.http import download


class _HandoverForm(Form):
    to = Text()
    project = Text()


def destinations(source: str = "", project: str = "") -> dict[str, object]:
    """What `compact/continue.html` offers. The session's own tool comes first."""
    is_there = Path(project).is_absolute() and Path(project).is_dir()
    return {
        "stores": sorted(STORES.values(), key=lambda store: store.name != source),
        "project": project if is_there or settings.LOGIN_REQUIRED else Path.cwd(),
        "asks_for_project": settings.LOGIN_REQUIRED or not is_there,
    }


def hand_over(request: HttpRequest, subject: Subject, messages: Sequence[Message]) -> HttpResponse:
    """Writes the new session. Under a login, where the machine may be another's, it is sent."""
    form = _HandoverForm.read(request.POST)
    if not form["project"] or "\0" in form["project"]:
        raise Invalid("Name the folder to continue in.")
    is_download = settings.LOGIN_REQUIRED
    project = Path(form["project"])
    handover = Handover.of(subject, messages, form["to"], project, recall=not is_download)
    if is_download:
        return download(handover.content, "application/jsonl", handover.path.name)
    return render(request, "compact/written.html", {"written": write_once(handover, messages)})
