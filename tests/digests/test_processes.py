"""Builds as real processes: killed, interrupted, and with the real embedded engine."""

import json
import signal
import subprocess
import sys
import time

import pytest

from tests.support.digests import ANALYSIS, cart_log, script
from tests.support.fake_provider import Answer
from tests.support.real_models import SMALL_MODEL
from tests.support.server import Server
from tests.support.transcripts import ClaudeLog


def report(server, *arguments):
    return json.loads(server.run("sessions", *arguments, "--json", timeout=300, check=True).stdout)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_build_that_is_ended_resumes(provider, scratch_home, name, code):
    for session in "abc":
        ClaudeLog(session).turn(f"about {session}").write()
    provider.script = script()
    provider.queue(json.dumps(ANALYSIS), Answer("{", stall=True))
    server = Server(scratch_home, provider.env | {"CONTEXT_EXPLORER_MODEL": "ollama/scripted"})

    command = [*server.command, "sessions", "index"]
    with subprocess.Popen(command, env=server.env, stderr=subprocess.PIPE, text=True) as build:
        while len(provider.requests) < 2 and build.poll() is None:
            time.sleep(0.02)
        build.send_signal(getattr(signal, name))
        assert "Traceback" not in build.stderr.read()

    assert build.returncode == code
    resumed = report(server, "index")
    assert (resumed["digested"], resumed["skipped"], resumed["calls"]) == (2, 1, 2)


@pytest.mark.model
def test_the_embedded_model_gets_through_and_is_not_asked_twice(scratch_home):
    cart_log().write()
    server = Server(scratch_home, {"CONTEXT_EXPLORER_MODEL": SMALL_MODEL})

    first, second = report(server, "digest", "build"), report(server, "digest", "build")

    assert (first["digested"], first["failed"]) == (1, 0)
    assert first["usage"]["cachedTokens"] > 200
    assert (second["skipped"], second["calls"]) == (1, 0)
    digest = report(server, "show", "cart")["digest"]
    assert digest["summary"]
    assert digest["topics"]
    assert all(1 <= fact["beat"] <= 3 for fact in digest["facts"])
