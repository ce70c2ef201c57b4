"""Small responses that several pages' views use."""

from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def done(*, close_sheet: bool = False) -> HttpResponse:
    """An empty success. The change itself reaches every open page through its socket."""
    return HttpResponse(status=204, headers={"HX-Trigger": "close-sheet"} if close_sheet else None)


def download(content: str | bytes, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def stream(frames: AsyncIterator[str | bytes], content_type: str) -> StreamingHttpResponse:
    """The headers keep a proxy from holding frames back."""
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(frames, content_type=content_type, headers=headers)
