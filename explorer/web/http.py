"""Small responses that several pages' views use."""

from collections.abc import Callable, Coroutine
from typing import Any

from django.http import HttpResponse, HttpResponseBase

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def done(*, close_sheet: bool = False) -> HttpResponse:
    """An empty success. The change itself reaches every open page through its socket."""
    return HttpResponse(status=204, headers={"HX-Trigger": "close-sheet"} if close_sheet else None)
