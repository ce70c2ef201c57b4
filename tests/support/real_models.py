"""Real servers for tests and benchmarks: the embedded llama.cpp, and Ollama from conda-forge.

Fixtures: `small_model` (a name to open, served by the embedded engine) and `ollama`.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from explorer.providers.local.engine import Engine, stop_engines
from tests.support.downloads import from_conda_forge

SMALL_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_MODEL = f"local/{SMALL_REPO}"
OLLAMA_MODEL = "ollama/smol"
OLLAMA_VERSION = "0.20.7"  # 0.24.0 from conda-forge crashes when it loads a model.


def small_weights():
    from explorer.providers.local.weights import find_weights

    return find_weights(SMALL_REPO, lambda *progress: None)


@contextmanager
def llama_server(repo=SMALL_REPO, *, slots=1, window=4096):
    """Yield the variables that make `llamacpp/<any name>` a real llama-server."""
    engine = Engine(repo, window=window, slots=slots)
    try:
        while engine.endpoint is None:
            if engine.error:
                raise engine.error
            time.sleep(0.05)
        yield {"LLAMACPP_BASE_URL": engine.endpoint.url, "LLAMA_API_KEY": engine.endpoint.key}
    finally:
        engine.stop()


def install_ollama():
    prefix = from_conda_forge(f"ollama-{OLLAMA_VERSION}", f"ollama =={OLLAMA_VERSION} cpu*")
    return prefix / ("Library/bin/ollama.exe" if sys.platform == "win32" else "bin/ollama")


@contextmanager
def ollama_server(weights=None, *, threads=None):
    """Yield the variables that make `OLLAMA_MODEL` answer from a real Ollama."""
    program = install_ollama()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA")}
        env |= {"HOME": home, "USERPROFILE": home, "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
        log, modelfile = Path(home, "log"), Path(home, "Modelfile")
        limit = f"PARAMETER num_thread {threads}\n" if threads else ""
        # A temperature would not do: the OpenAI routes put their own in its place.
        greedy = "PARAMETER top_k 1\n"
        modelfile.write_text(f'FROM "{weights or small_weights()}"\n{limit}{greedy}')
        with log.open("wb") as output:
            server = subprocess.Popen([program, "serve"], env=env, stdout=output, stderr=output)
        try:
            _wait_for(url, server, log)
            create = [program, "create", OLLAMA_MODEL.partition("/")[2], "-f", modelfile]
            subprocess.run(create, env=env, check=True, capture_output=True, timeout=120)
            yield {"OLLAMA_BASE_URL": url}
        finally:
            server.terminate()
            server.wait(30)


def _wait_for(url, server, log):
    deadline = time.monotonic() + 60
    with httpx.Client(trust_env=False, timeout=30) as client:
        while server.poll() is None and time.monotonic() < deadline:
            try:
                client.get(f"{url}/api/version")
                return
            except httpx.TransportError:
                time.sleep(0.1)
    raise RuntimeError(f"Ollama did not start:\n{log.read_text(errors='replace')}")


@pytest.fixture(scope="session")
def _engines():
    yield
    stop_engines()


@pytest.fixture
def small_model(_engines, monkeypatch):
    monkeypatch.setenv("CONTEXT_EXPLORER_MODEL", SMALL_MODEL)
    return SMALL_MODEL


@pytest.fixture(scope="module")
def _ollama_env():
    # Its threads spin while they wait for each other, which on a busy machine takes minutes.
    with ollama_server(threads=1) as env:
        yield env


@pytest.fixture
def ollama(_ollama_env, monkeypatch):
    for name, value in {**_ollama_env, "CONTEXT_EXPLORER_MODEL": OLLAMA_MODEL}.items():
        monkeypatch.setenv(name, value)
    return OLLAMA_MODEL
