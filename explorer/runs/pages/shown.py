"""An action on a run's context goes ahead only if that context is the one that the page showed."""

import asyncio
from functools import wraps
from typing import Any
from weakref import WeakValueDictionary

from django.http import HttpRequest, HttpResponseBase

from explorer.common.errors import Outdated
from explorer.common.threads import in_database
from explorer.runs.store.runs import get_run
from explorer.web.http import View

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def as_shown(view: View) -> View:
    """`presses.js` sends the page's `data-shown`, a `Run.context_version`, as `X-Shown`."""

    @wraps(view)
    async def checked(request: HttpRequest, run_id: str, **place: Any) -> HttpResponseBase:
        async with _locks.setdefault(run_id, asyncio.Lock()):
            version = (await in_database(get_run, run_id)).context_version
            if request.headers.get("X-Shown", version) != version:
                raise Outdated(
                    "The run has changed since this page showed it, so nothing was done. "
                    "Reload the page to see where it stands."
                )
            return await view(request, run_id, **place)

    return checked
