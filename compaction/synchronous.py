"""`compact` for code that does not await: scripts, and notebooks, whose own loop is running."""

import os
import threading
from collections.abc import Callable, Coroutine
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from compaction.compactor import compact

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@cache
def _loop(process: int) -> "AbstractEventLoop":
    """One loop for all calls: an async client's connections belong to the loop that made them.

    A forked process has not its parent's threads, and so needs a loop of its own.
    """
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="compaction", daemon=True).start()
    return loop


def _blocking(
    function: Callable[_Arguments, Coroutine[Any, Any, _Result]],
) -> Callable[_Arguments, _Result]:
    @wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        import asyncio

        future = asyncio.run_coroutine_threadsafe(function(*args, **kwargs), _loop(os.getpid()))
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the model is asked no further.

    call.__name__ = call.__qualname__ = f"{function.__name__}_sync"
    call.__module__ = __name__
    return call


compact_sync = _blocking(compact)
