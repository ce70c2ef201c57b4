"""Opening a Run on a session's context at a Beat, or on an Exploration."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from compaction.context.model import ModelRef
from explorer import providers
from explorer.common.errors import NotFound, Refusal
from explorer.common.threads import in_thread
from explorer.explorations.models import BeatRow
from explorer.explorations.pages.addresses import exploration_at, url_of
from explorer.explorations.saved.membership import sessions_of
from explorer.explorations.seeds import Room, Seed, seed_at, seed_of
from explorer.runs.engine import actions
from explorer.runs.store import runs
from explorer.runs.store.setups import choose_model, default_setup
from explorer.web.forms import Flag, Form, Text

SIZES = (1000, 4000, 16_000, 64_000)

_STARTER_WINDOW = 8192
"""The embedded engine cannot tell its window before it has loaded a model."""
_LARGEST_WINDOW = 1_500_000


class _NewRunForm(Form):
    model = Text()
    size = Text()
    """Tokens, or `whole`. With anything else the seed is fitted to the model's window."""
    use_tools = Flag()


@require_http_methods(["GET", "POST"])
async def explore_beat(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    rows = BeatRow.objects.filter(session=pk)
    if not (row := await rows.select_related("session").filter(number=number).afirst()):
        raise NotFound("The session has no such beat. It may have changed: reload it.")
    if request.method == "GET":
        compacted = await rows.filter(number__lte=number, compactions__gt=0).aexists()
        shown = {"beat": row.beat, "tokens": row.beat.context_tokens, "compacted": compacted}
        return await _form(request, shown)
    title, whole = row.session.title or row.session.public_id, "whole" in request.POST
    origin = {
        "kind": "session",
        "label": f"{title}, beat {number}",
        "url": f"{reverse('explorations:beats', args=[pk])}?beat={number}#beat-{number}",
    }
    return await _open(request, lambda room: seed_at(row, room, whole=whole), title, origin)


@require_http_methods(["GET", "POST"])
async def open_exploration(request: HttpRequest) -> HttpResponse:
    chosen = await in_thread(exploration_at, request.GET)
    sessions = await in_thread(sessions_of, chosen)
    if request.method == "GET":
        tokens = sum(session.context_tokens for session in sessions)
        return await _form(request, {"sessions": sessions, "tokens": tokens})
    url = await in_thread(url_of, chosen)
    origin = {"kind": "exploration", "label": chosen.name, "url": url}
    return await _open(request, lambda room: seed_of(sessions, room), chosen.name, origin)


async def _form(request: HttpRequest, shown: dict[str, Any]) -> HttpResponse:
    sizes = [size for size in SIZES if size < shown["tokens"] or shown.get("compacted")]
    shown |= {"setup": await default_setup(), "sizes": sizes}
    return await in_thread(render, request, "explorations/explore.html", shown)


async def _open(
    request: HttpRequest, make: Callable[[Room | None], Seed], title: str, origin: dict[str, str]
) -> HttpResponse:
    form, setup = _NewRunForm.read(request.POST), await default_setup()
    model, notice = choose_model(form["model"], setup.answer_model)
    if notice or not model:
        raise Refusal(f"Write the model as provider/model, such as {setup.answer_model}.")
    seed = await in_thread(make, await _room(model, form["size"]))
    if seed.shrunk_from:
        origin["label"] += f" (shrunk by the ledger from ≈ {seed.shrunk_from:,} tokens)"
    setup = replace(
        setup,
        answer_model=model,
        fanout_model=setup.fanout_model if model == setup.answer_model else None,
        system_prompt=seed.system_prompt or setup.system_prompt,
        use_tools=form["use_tools"],
    )
    run = await actions.create(
        runs.create_seeded_run, setup, seed.messages, title=title, origin=origin
    )
    return HttpResponseClientRedirect(run.get_absolute_url())


async def _room(model: ModelRef, size: str) -> Room | None:
    if size == "whole":
        return None
    if size.isdecimal() and (tokens := int(size[:9])):
        return Room(tokens, tokens)
    assumed = _STARTER_WINDOW if model.provider == "local" else _LARGEST_WINDOW
    return Room.in_window(await providers.open_model(model).window() or assumed)
