"""The parent's side of the embedded engine: start a child, follow it, and end it."""

import atexit
import json
import secrets
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from compaction.context.model import ModelError, Waiting
from explorer.common.children import child_environment
from explorer.providers.catalog import PROVIDERS, number_setting
from explorer.providers.client.endpoint import Endpoint

DEFAULT_WINDOW = 16384
_KEPT_ENGINES = 2
"""Enough for an answer model and a fan-out model. Each holds its weights in memory."""

NOT_INSTALLED = (
    "The embedded engine has no build for this platform. "
    "Install Ollama from ollama.com, or run `pip install xllamacpp` to compile it."
)


def is_installed() -> bool:
    return find_spec("xllamacpp") is not None


class Engine:
    """One child process. A thread follows it, so that any event loop can use it."""

    def __init__(self, name: str, *, window: int, slots: int) -> None:
        self.name = name
        self.endpoint: Endpoint | None = None
        """Set once it listens."""
        self.error: ModelError | None = None
        """Set once it has ended."""
        self.progress = Waiting(f"Starting {name}…")
        self.users = 0
        self._key = secrets.token_urlsafe(24)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "explorer.providers.local.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=child_environment(),
        )
        assert self._process.stdin
        # The key goes by the pipe, because any user can read a command line.
        orders = {"name": name, "key": self._key, "window": window, "slots": slots}
        with suppress(OSError):
            self._process.stdin.write(json.dumps(orders).encode() + b"\n")
            self._process.stdin.flush()
        threading.Thread(target=self._follow, name="engine", daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self.error is None and self._process.poll() is None

    def stop(self) -> None:
        """Kills the child. That is safe: a download resumes, and a conversion starts again."""
        self._close_pipe()
        self._process.kill()
        self._process.wait()

    def _close_pipe(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _follow(self) -> None:
        assert self._process.stdout
        complaints: deque[str] = deque(maxlen=3)
        error = None
        with self._process.stdout as lines:
            for line in lines:
                log, _, report = line.decode(errors="replace").partition("\x1e")
                if log.strip():
                    complaints.append(log.strip().replace(self._key, "[hidden]")[:200])
                with suppress(ValueError):
                    error = self._take(json.loads(report)) or error
        code = self._process.wait()
        self._close_pipe()
        said = f": {' '.join(complaints)}" if complaints and not self.endpoint else ""
        self.error = error or ModelError(
            f"The embedded engine for {self.name} stopped (exit code {code}){said}. "
            "Ask again to restart it. If memory ran out, pick a smaller model or "
            "lower CONTEXT_EXPLORER_WINDOW.",
            "server",
        )

    def _take(self, report: Any) -> ModelError | None:
        match report:
            case {"waiting": [text, done, total]}:
                self.progress = Waiting(text, done, total)
            case {"listening": [address]}:
                self.endpoint = Endpoint(PROVIDERS["local"], f"{address}/v1", self._key)
            case {"failed": [message, kind]}:
                return ModelError(message, kind)
        return None


_engines: dict[str, Engine] = {}
_lock = threading.Lock()


def engine_for(name: str) -> Engine:
    """The running engine for a model, or a new one."""
    with _lock:
        engine = _engines.get(name)
        if engine is None or not engine.alive:
            if not is_installed():
                raise ModelError(NOT_INSTALLED, "config")
            window = number_setting("CONTEXT_EXPLORER_WINDOW", DEFAULT_WINDOW)
            engine = Engine(name, window=window, slots=number_setting("CONTEXT_EXPLORER_SLOTS", 1))
        _engines.pop(name, None)
        _engines[name] = engine  # The most recently used comes last.
        return engine


def retire_engines() -> None:
    """End the least recently used of the idle engines."""
    with _lock:
        running = [engine for engine in _engines.values() if engine.alive]
        idle = [engine for engine in running[:-_KEPT_ENGINES] if not engine.users]
        for engine in idle:
            del _engines[engine.name]
    for engine in idle:
        engine.stop()


@atexit.register
def stop_engines() -> None:
    with _lock:
        engines = list(_engines.values())
        _engines.clear()
    for engine in engines:
        engine.stop()
