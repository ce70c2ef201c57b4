"""Comparisons and Digests that a restart or a Stop cut off are reported afterwards."""

import json
import re

import pytest

from tests.support.comparisons import PageRun, press, reader, words
from tests.support.digests import ANALYSIS, cart_log
from tests.support.fake_provider import Answer
from tests.support.runs import wait_until
from tests.support.server import Server

pytestmark = pytest.mark.slow

SESSION = "/explorations/id/claude-code:cart"
MODEL = "openrouter/scripted"


@pytest.fixture
def server(provider, tmp_path):
    cart_log().write(tmp_path / ".claude" / "projects" / "p" / "cart.jsonl")
    with Server(tmp_path, provider.env | {"OPENROUTER_API_KEY": "test-key"}) as server:
        press(server, "/explorations/sync")
        wait_until(lambda: "digest-slot" in session_page(server))
        yield server


def session_page(server):
    return server.client.get(SESSION, follow_redirects=True).text


def digest(server):
    """Starts the session's Digest, and gives the address that stops or dismisses it."""
    path = re.search(r'hx-post="(/explorations/[^"?]*/digest)', session_page(server))[1]
    assert "Stop" in press(server, path, model=MODEL, consent=MODEL).text
    return f"{path}/stop"


@pytest.mark.parametrize("ending", [Server.kill, Server.interrupt])
def test_a_restart_is_reported_where_the_work_was(server, provider, ending):
    provider.script = lambda body: Answer(reader(body), usage={"cost": 0.25})
    run = PageRun(server, answerModel=MODEL)
    run.ask("Where is it?")
    provider.requests.clear()
    provider.script = lambda body: Answer("{", stall=True)
    dismiss = digest(server)
    wait_until(lambda: provider.requests)
    run.press("/turns/0/compare/try", text="And then?", context="full")
    wait_until(lambda: len(provider.requests) == 2)

    ending(server)
    server.start()

    assert "stopped during a comparison" in run.read()
    assert "at least $" in words(run.read())
    assert "stopped while this Digest was being written" in session_page(server)
    press(server, dismiss)
    assert "stopped while" not in session_page(server)


def test_a_stopped_digest_tells_what_it_had_cost(server, provider):
    provider.queue(Answer(json.dumps(ANALYSIS), usage={"cost": 0.25}), Answer("{", stall=True))
    stop = digest(server)
    wait_until(lambda: len(provider.requests) == 2)
    assert "at least $0.25" in press(server, stop).text
