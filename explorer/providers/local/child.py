"""The embedded engine's process. It reads its orders from stdin, and ends when stdin closes.

The operating system closes that pipe however the parent ends, so no engine is left behind.
"""

import json
import os
import re
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from compaction.context.model import ModelError
from explorer.providers.local.weights import find_weights

_SAVED_PROMPTS_MB = 1024
_LOG_ERRORS_ONLY = 1
_INSTALL_RUNTIME = (
    "Install Microsoft's Visual C++ Redistributable (`winget install Microsoft.VCRedist.2015+.x64`)"
    ", then ask again."
)
_REINSTALL = "Install the library that it names, or reinstall xllamacpp, then ask again."


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    orders = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_end_with_parent, daemon=True)
    name = orders["name"]
    try:
        _load_libraries()
        watcher.start()
        weights = find_weights(name, lambda *progress: _report(waiting=progress))
        _report(waiting=[f"Loading {name}…", None, None])
        server = _serve(weights, orders["key"], orders["window"], orders["slots"])
    except ModelError as error:
        _report(failed=[str(error), error.kind])
        os._exit(1)
    _report(listening=[server.listening_address])
    watcher.join()


def _load_libraries() -> None:
    """Imports the native libraries. On Windows that can hang once another thread reads stdin."""
    try:
        for library in ("numpy", "xllamacpp"):
            import_module(library)
    except ImportError as error:
        remedy = _INSTALL_RUNTIME if "DLL load failed" in str(error) else _REINSTALL
        raise ModelError(
            f"The embedded engine cannot start ({error}). {remedy}", "config"
        ) from None


def _report(**report: Any) -> None:
    # A record separator sets reports apart from llama.cpp's log, which shares the pipe.
    os.write(1, f"\x1e{json.dumps(report)}\n".encode())


def _end_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os._exit(0)


def _serve(weights: Path, key: str, window: int, slots: int) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.n_parallel = slots
    params.n_ctx = min(window, _trained_window(weights) or window) * slots
    params.cache_ram_mib = _SAVED_PROMPTS_MB
    params.verbosity = _LOG_ERRORS_ONLY
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp could not load {weights}. Check that it is a whole GGUF file of a chat "
            "model, and that it fits in memory.",
            "config",
        ) from None


def _trained_window(weights: Path) -> int | None:
    """The context length in the file's header. The gguf package would take seconds to parse it."""
    with weights.open("rb") as file:
        found = re.search(rb"\.context_length\x04\0\0\0(.{4})", file.read(2**20), re.DOTALL)
    return int.from_bytes(found[1], "little") if found else None


def _threads() -> int:
    """About the number of physical cores: llama.cpp slows down with more threads than that."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return cores if cores <= 4 else max(cores // 2, 4)


if __name__ == "__main__":
    main()
