"""The worker processes. None is started before a text needs one."""

import atexit
import json
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, LifoQueue

from explorer.common.children import child_environment

_MOST_WORKERS = 4

_places = threading.BoundedSemaphore(_MOST_WORKERS)
_idle: "LifoQueue[subprocess.Popen[bytes]]" = LifoQueue()


def render_in_worker(text: str, *, typeset: bool, seconds: float) -> str | None:
    """The HTML, or `None` if it took longer than `seconds` or the worker failed."""
    with _places:
        try:
            worker = _take()
        except OSError:
            return None
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(json.dumps([text, typeset, seconds]).encode() + b"\n")
            worker.stdin.flush()
            html: str = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            _end(worker)
            return None
        _idle.put(worker)
        return html


@atexit.register
def end_workers() -> None:
    with suppress(Empty):
        while True:
            _end(_idle.get_nowait())


def _take() -> "subprocess.Popen[bytes]":
    with suppress(Empty):
        while (worker := _idle.get_nowait()).poll() is not None:
            _end(worker)
        return worker
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "explorer.web.markdown.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=child_environment(),
    )


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()
