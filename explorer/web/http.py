"""What the page's views share."""

from collections.abc import Callable, Coroutine
from typing import Any

from django.http import HttpResponse, HttpResponseBase

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def done(*, close_sheet: bool = False) -> HttpResponse:
    """Nothing to swap: the socket brings the change, to every open page alike."""
    return HttpResponse(status=204, headers={"HX-Trigger": "close-sheet"} if close_sheet else None)
