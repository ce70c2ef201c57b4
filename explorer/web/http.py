"""What the page's views share."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase

from explorer.common.errors import NotFound, Refusal

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def shows_refusals(view: View) -> View:
    """A refusal becomes plain text, which the page shows beside what was pressed."""

    @wraps(view)
    async def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            return await view(request, **arguments)
        except Refusal as refusal:
            if isinstance(refusal, NotFound) and "HX-Request" not in request.headers:
                raise Http404(str(refusal)) from refusal
            return HttpResponse(str(refusal), "text/plain; charset=utf-8", refusal.status)

    return wrapper


def done(*, close_sheet: bool = False) -> HttpResponse:
    """Nothing to swap: the socket brings the change, to every open page alike."""
    return HttpResponse(status=204, headers={"HX-Trigger": "close-sheet"} if close_sheet else None)


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None
