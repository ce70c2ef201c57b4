"""The bridge between async code and blocking code.

Each thread keeps its own database connection open. Neither kind is the thread that Channels visits
before every message, so slow work here stalls no socket.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import async_to_sync

P = ParamSpec("P")
T = TypeVar("T")

_workers = ThreadPoolExecutor(max_workers=32, thread_name_prefix="worker")
_database = ThreadPoolExecutor(max_workers=1, thread_name_prefix="runs-database")


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call blocking code from async code: a read, a rendering, a computation, however long."""
    return await _run(_workers, partial(function, *args, **kwargs))


async def in_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """As `in_thread`, on the one thread that changes runs, in the order asked. Keep it short."""
    return await _run(_database, partial(function, *args, **kwargs))


def on_loop(function: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call async code from blocking code: on the server's loop from a view, else on a new one."""
    return async_to_sync(function)(*args, **kwargs)


def on_own_loop(
    function: Callable[P, Coroutine[Any, Any, T]], *args: P.args, **kwargs: P.kwargs
) -> T:
    """As `on_loop`, for async code that only computes, and would stall the server's loop."""
    return asyncio.run(function(*args, **kwargs))


async def _run(threads: Executor, call: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, call)
