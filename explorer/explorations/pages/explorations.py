"""Explorations in the page: the saved ones, the inferred ones, and one of any kind."""

from pathlib import Path

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from explorer.common.errors import Refusal, invalid_if
from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.inferred import infer_groups
from explorer.explorations.lookup import UnknownSession, resolve, sessions_named
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.addresses import exploration_at, query_of, url_of
from explorer.explorations.pages.filters import Filters
from explorer.explorations.pages.session_list import rows_for
from explorer.explorations.saved.manifest import ManifestError
from explorer.explorations.saved.membership import (
    all_saved,
    folders_for,
    members_of,
    save_in,
    sessions_of,
    store_in,
    writing_manifest,
)
from explorer.explorations.saved.store import SavedExplorationStore
from explorer.web.forms import Flag, Form, Text, Words

GROUPS_PER_PAGE = 20

_CANDIDATES_SHOWN = 6


class _SaveForm(Form):
    into = Text()
    """The address of a saved Exploration to add to. Without it, a new one is made."""
    folder = Text(strip=False)
    name = Text()


class _MembersForm(Form):
    find = Words()
    add = Text()
    remove = Text(None)
    delete = Flag()


@require_safe
def saved(request: HttpRequest) -> HttpResponse:
    found, broken = all_saved()
    shown = {"saved": [(each, url_of(each)) for each in found], "broken": broken}
    return render(request, "explorations/saved.html", shown)


@require_safe
def inferred(request: HttpRequest) -> HttpResponse:
    filters = Filters.read(request.GET)
    groups = infer_groups(filters.sessions().top_level().defer("tools"))
    page = Paginator(groups, GROUPS_PER_PAGE).get_page(request.GET.get("page"))
    linked = [(group, url_of(group.exploration)) for group in page]
    shown = {"page": page, "groups": linked, "filters": filters, **filters.choices()}
    return render(request, "explorations/inferred.html", shown)


@require_safe
def exploration(request: HttpRequest) -> HttpResponse:
    try:
        chosen = exploration_at(request.GET)
    except ManifestError as error:
        return render(request, "explorations/broken.html", {"error": error}, status=error.status)
    members = members_of(chosen)
    sessions = sorted({s for _, s in members if s}, key=lambda s: (s.started_at, s.pk))
    named = {session.pk: member for member, session in members if session}
    shown = {
        "exploration": chosen,
        "address": query_of(chosen),
        "members": [(named[row.session.pk], row) for row in rows_for(sessions)],
        "missing": [(m, sessions_named(m.source_session_id)) for m, s in members if not s],
        "tools": sorted({session.source for session in sessions}),
        "beats": sum(session.beat_count for session in sessions),
        "tokens": sum(session.context_tokens for session in sessions),
    }
    return render(request, "explorations/exploration.html", shown)


@require_http_methods(["GET", "POST"])
def save(request: HttpRequest) -> HttpResponse:
    """Names an Exploration, or adds its members to one that has a name."""
    chosen = exploration_at(request.GET)
    folders = folders_for(sessions := sessions_of(chosen))
    if request.method == "GET":
        others = [
            (each, query_of(each), set(sessions) <= set(sessions_of(each)))
            for each in all_saved()[0]
        ]
        shown = {"exploration": chosen, "folders": folders, "others": others}
        return render(request, "explorations/save.html", shown | {"address": query_of(chosen)})
    form = _SaveForm.read(request.POST)
    with writing_manifest():
        if into := form["into"]:
            store, name = _manifest_of(exploration_at(QueryDict(into)))
            return HttpResponseClientRedirect(url_of(store.add(name, chosen.members)))
        if (folder := Path(form["folder"])) not in folders:
            raise Refusal("Choose one of the folders on offer.")
        kept = save_in(folder, chosen, form["name"])
        return HttpResponseClientRedirect(url_of(kept))


@require_safe
def candidates(request: HttpRequest) -> HttpResponse:
    """The sessions that could be added, by words of their title or by id."""
    members = sessions_of(exploration_at(request.GET))
    typed = _MembersForm.read(request.GET)["find"]
    sessions = SourceSession.objects.matching().top_level().exclude(pk__in=[m.pk for m in members])
    for word in typed.split()[:12]:
        sessions = sessions.filter(title__icontains=word)
    found = list(sessions.defer("files")[:_CANDIDATES_SHOWN]) if typed else []
    if typed and not found:
        found = [session for session in sessions_named(typed) if session not in members]
    shown = {"sessions": found, "typed": typed, "address": request.GET.urlencode()}
    return render(request, "explorations/candidates.html", shown)


@require_POST
def change(request: HttpRequest) -> HttpResponse:
    """Adds a member to a saved Exploration, removes one, or deletes the manifest."""
    store, name = _manifest_of(exploration_at(request.GET))
    form = _MembersForm.read(request.POST)
    with writing_manifest(), invalid_if(UnknownSession):
        if form["delete"]:
            store.delete(name)
            return HttpResponseClientRedirect(reverse("explorations:saved"))
        if form["remove"] is not None:
            store.remove(name, form["remove"])
        else:
            store.add(name, [Member.of(resolve(form["add"]))])
    return HttpResponseClientRefresh()


def _manifest_of(exploration: Exploration) -> tuple[SavedExplorationStore, str]:
    if not exploration.path or not exploration.project:
        raise Refusal("This Exploration is not saved. Give it a name first.")
    return store_in(exploration.project), exploration.path.name
