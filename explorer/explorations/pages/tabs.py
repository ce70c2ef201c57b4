"""A session's page is a frame with tabs. A tab is a view that answers through `render_tab`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from explorer.common.errors import NotFound
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.marks import session_mark
from explorer.explorations.sync.refresh import is_behind, refresh


@dataclass(frozen=True, slots=True)
class Tab:
    name: str
    """The name of its route, which takes the session's `pk`."""
    label: str
    key: str = ""
    applies: Callable[[SourceSession], bool] = lambda session: True


def _is_digested(session: SourceSession) -> bool:
    return hasattr(session, "digest")


TABS = (
    Tab("session", "Usage", "u"),
    Tab("about", "Overview", "o"),
    Tab("beats", "Beats", "b"),
    Tab("phases", "Phases", "h", _is_digested),
    Tab("facts", "Facts", "f", _is_digested),
    Tab("diff", "Diff", "d", _is_digested),
    Tab("transcript", "Transcript", "v"),
    Tab("compactions", "Compactions", "c", lambda session: session.compactions > 0),
)


def get_session(pk: int) -> SourceSession:
    if session := SourceSession.objects.filter(pk=pk).select_related("parent").first():
        return session
    raise NotFound("No such session. It may have been removed from the store.")


def current_session(pk: int) -> SourceSession:
    """With all that its file holds by now, unless a sync is under way."""
    refresh(get_session(pk), wait=False)
    return get_session(pk)


def render_tab(
    request: HttpRequest, session: SourceSession, template: str, shown: dict[str, Any]
) -> HttpResponse:
    """The template extends `explorations/session.html`, and fills its block `tab`."""
    every = ((tab, reverse(f"explorations:{tab.name}", args=[session.pk])) for tab in TABS)
    tabs = [(tab, url) for tab, url in every if tab.applies(session) or url == request.path]
    following = {"mark": session_mark(session), "is_behind": is_behind(session)}
    return render(request, template, {"session": session, "tabs": tabs, **following, **shown})
