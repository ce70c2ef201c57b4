"""Starting and ending, against the real process."""

import json
import socket
import sys
from pathlib import Path

import pytest

from tests.server import wire
from tests.support.fake_provider import Answer

pytestmark = pytest.mark.slow

MANAGE = Path(__file__).parents[2] / "manage.py"


def refusal(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def end_mid_answer(server, provider, end):
    """End the server while an answer streams. Returns the run's id and what `end` returned."""
    provider.script = lambda body: Answer("Half an answer", stall=True)
    run = server.client.post("/api/runs", json={}).json()["id"]
    with server.client.stream("POST", f"/api/runs/{run}/ask", json={"text": "Why?"}) as response:
        lines = response.iter_lines()
        next(line for line in lines if '"delta"' in line and 'answer"' in line)
        return run, end()


@pytest.mark.parametrize("how", ["interrupt", "stop"])
def test_ctrl_c_and_sigterm_end_cleanly_and_keep_the_partial_answer(server, provider, how):
    run, code = end_mid_answer(server, provider, getattr(server, how))
    assert code == 0
    assert "Traceback" not in server.output
    [turn] = server.start().client.get(f"/api/runs/{run}").json()["turns"]
    assert (turn["status"], turn["assistantText"]) == ("interrupted", "Half an answer")


def test_runserver_serves_pages_and_sockets_and_recovers(server, provider):
    run, _ = end_mid_answer(server, provider, server.kill)
    server.command = [sys.executable, str(MANAGE), "runserver", "--noreload"]
    server.start()
    assert server.client.get("/static/css/base.css").status_code == 200
    assert wire.socket_status(server, f"/ws/runs/{run}") == 101
    assert server.client.get(f"/api/runs/{run}").json()["turns"][0]["status"] == "interrupted"


def test_a_second_server_is_refused_but_commands_still_run(server):
    assert f"already running at {server.url}" in refusal(server.run())
    assert json.loads(server.run("account", "ada", "--json").stdout)["username"] == "ada"
    browse = server.run("browse")
    assert (browse.returncode, f"{server.url}/explorations/" in browse.stdout) == (0, True)


def test_a_busy_port_is_refused(unstarted):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(unstarted.run("--port", port))


def test_port_is_read_from_the_env_file_and_checked(unstarted):
    del unstarted.env["PORT"]
    (unstarted.home / ".env").write_text("PORT=eighty")
    assert "PORT must be a number from 0 to 65535, not 'eighty'" in refusal(unstarted.run())


def test_help_and_version(unstarted):
    overview = unstarted.run("--help").stdout
    assert all(word in overview for word in ("--login", "account", "export", "sessions"))
    assert "makemigrations" not in overview
    assert unstarted.run("--version").stdout.startswith("context-explorer 0.")
    assert "Did you mean account?" in refusal(unstarted.run("acount"))
    assert not list(unstarted.data_dir.glob("*.sqlite3"))


def test_other_commands_do_not_load_the_server(unstarted):
    result = unstarted.run("account", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "django.db" in result.stderr
    assert "twisted" not in result.stderr
