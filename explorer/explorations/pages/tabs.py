"""A session's page is a frame with tabs. A tab is a view that answers through `render_tab`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from explorer.explorations.models import SourceSession


@dataclass(frozen=True, slots=True)
class Tab:
    name: str
    """The name of its route, which takes the session's `pk`."""
    label: str
    key: str = ""
    applies: Callable[[SourceSession], bool] = lambda session: True


TABS = (
    Tab("session", "Usage", "u"),
    Tab("about", "Overview", "o"),
    Tab("beats", "Beats", "b"),
    Tab("phases", "Phases", "h"),
    Tab("facts", "Facts", "f"),
    Tab("diff", "Diff", "d"),
    Tab("transcript", "Transcript", "v"),
    Tab("compactions", "Compactions", "c", lambda session: session.compactions > 0),
)


def get_session(pk: int) -> SourceSession:
    if session := SourceSession.objects.filter(pk=pk).select_related("parent").first():
        return session
    raise Http404("No such session. It may have been removed from the store.")


def render_tab(
    request: HttpRequest, session: SourceSession, template: str, shown: dict[str, Any]
) -> HttpResponse:
    """The template extends `explorations/session.html`, and fills its block `tab`."""
    tabs = [
        (tab, reverse(f"explorations:{tab.name}", args=[session.pk]))
        for tab in TABS
        if tab.applies(session)
    ]
    return render(request, template, {"session": session, "tabs": tabs, **shown})
