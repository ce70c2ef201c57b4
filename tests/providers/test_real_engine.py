"""The embedded engine, with a real model in a real child process."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import aclosing
from urllib.parse import urlsplit

import httpx
import pytest

from compaction.context.messages import assistant, system, user
from compaction.context.model import ModelError, Notice, Request, TextDelta, Waiting
from explorer.providers import open_model, shutdown
from explorer.providers.local.engine import engine_for
from tests.support.model_calls import TOOLS, ask, eventually, failure_of, texts
from tests.support.real_models import SMALL_REPO, llama_server

pytestmark = pytest.mark.model

FRANCE = (system("You answer briefly. " * 20), user("What is the capital of France?"))
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


async def test_it_answers_sanely_when_offered_tools_that_it_cannot_use(small_model):
    events = []
    reply = await ask(small_model, FRANCE, events, tools=TOOLS, max_tokens=16)
    assert "Paris" in reply.message.text
    assert "does not take tools" in texts(events, Notice)[0]
    assert reply.usage.cost_usd == 0
    assert await open_model(small_model).window() == 8192


async def test_another_prompt_does_not_evict_the_cache(small_model):
    first = await ask(small_model, FRANCE, max_tokens=1)
    await ask(small_model, [system("Something else."), user("Hello")], max_tokens=1)
    again = await ask(small_model, FRANCE, max_tokens=1)
    assert again.usage.cached >= first.usage.prompt - 1
    assert not open_model(small_model).traits.single_cache


async def test_an_overflow_is_named(small_model):
    assert (await failure_of(small_model, [user("a " * 9000)])).kind == "overflow"


async def test_it_wants_its_key(small_model):
    await ask(small_model, max_tokens=1)
    async with httpx.AsyncClient(trust_env=False) as client:
        url = f"{engine_for(SMALL_REPO).endpoint.url}/chat/completions"
        assert (await client.post(url, json={})).status_code == 401


async def test_an_engine_that_dies_is_reported_and_restarted(small_model):
    story = Request((user("Tell a long story about a fox."),), max_tokens=2000)
    async with aclosing(open_model(small_model).stream(story)) as events:
        while not isinstance(await anext(events), TextDelta):
            pass
        os.kill(engine_for(SMALL_REPO).pid, KILL)
        with pytest.raises(ModelError, match=r"stopped \(exit code .*Ask again to restart"):
            _ = [event async for event in events]
    restart = []
    assert (await ask(small_model, FRANCE, restart, max_tokens=4)).message.text
    assert texts(restart, Waiting)

    url = engine_for(SMALL_REPO).endpoint.url
    await shutdown()
    assert not is_listening(url)


async def test_a_file_that_is_no_model_is_named(tmp_path):
    (path := tmp_path / "half.gguf").write_bytes(b"GGUF but no more")
    assert f"could not load {path}" in str(await failure_of(f"local/{path}"))


async def test_a_missing_windows_runtime_is_named_before_stdin_is_watched(tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text(
        "import threading\n"
        "raise ImportError(f'DLL load failed with {threading.active_count()} thread')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    error = await failure_of("local/no/download")
    assert "DLL load failed with 1 thread" in str(error)
    assert "Visual C++ Redistributable" in str(error)


async def test_llama_servers_responses_route_answers_and_caches(monkeypatch):
    with llama_server() as env:
        monkeypatch.setenv("OPENAI_BASE_URL", env["LLAMACPP_BASE_URL"])
        monkeypatch.setenv("OPENAI_API_KEY", env["LLAMA_API_KEY"])
        answer = await ask("openai/smol", FRANCE, max_tokens=16)
        asked = (*FRANCE, assistant(answer.message.text), user("And of Spain?"))
        probe = await ask("openai/smol", asked, max_tokens=16)
        story = await ask("openai/smol", [user("Tell a long story about a fox.")], max_tokens=16)
    assert story.cut_off
    assert "input" in open_model("openai/smol").body(Request(FRANCE))
    assert probe.usage.cached >= answer.usage.prompt > 80


@pytest.mark.slow
async def test_no_engine_outlives_a_killed_parent():
    script = """
import time
from tests.support.real_models import llama_server
with llama_server() as env:
    print(env["LLAMACPP_BASE_URL"], flush=True)
    time.sleep(600)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:  # noqa: ASYNC220
        try:
            url = parent.stdout.readline().strip()
            assert is_listening(url)
        finally:
            parent.kill()
    await eventually(lambda: not is_listening(url))
