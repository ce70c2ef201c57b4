"""One press of a button acts once, however many requests it becomes.

`presses.js` gives the requests of one press the same `Idempotency-Key`.
"""

import asyncio
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from explorer.web.middleware import Middleware

_REMEMBERED = 64


@dataclass
class _Press:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    success: HttpResponse | None = None


_presses: dict[tuple[str, str], _Press] = {}


class Once(Middleware):
    """A repeat waits for the first request, and gets its response. A failed one is tried again."""

    async def call_async(self, request: HttpRequest) -> HttpResponseBase:
        key = request.headers.get("Idempotency-Key")
        if not key or request.method != "POST" or "HX-Request" not in request.headers:
            return await super().call_async(request)
        press = _presses.setdefault((key, request.path), _Press())
        if len(_presses) > _REMEMBERED:
            del _presses[next(iter(_presses))]
        async with press.lock:
            if press.success:
                return _copy(press.success)
            response = await super().call_async(request)
            if isinstance(response, HttpResponse) and response.status_code < 400:
                press.success = _copy(response)
            return response


def _copy(response: HttpResponse) -> HttpResponse:
    return HttpResponse(response.content, status=response.status_code, headers=response.headers)
