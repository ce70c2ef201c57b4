"""A lost or damaged database: what the user is told, and that the command in it works as given."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.server.test_lifetime import refusal
from tests.support.comparisons import words
from tests.support.stored import DATABASE, FIXTURES

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="POSIX quotes")]

RELEASE = FIXTURES / "format_1"
RUN = json.loads((RELEASE / "run" / "meta.json").read_text())["sessionId"]


@pytest.fixture
def database(unstarted):
    """Its path, beside one run's directory."""
    shutil.copytree(RELEASE / "run", unstarted.data_dir / RUN)
    return unstarted.data_dir / DATABASE


def offered(message):
    return [line.strip() for line in message.splitlines() if line.startswith("  ")]


def paste(server, line):
    """Into another terminal, which knows neither the data folder nor the program's."""
    env = server.env | {"CONTEXT_EXPLORER_DIR": "", "PATH": ""}
    return subprocess.run(shlex.split(line), env=env, capture_output=True, text=True, check=False)


def test_an_emptied_one_is_named_until_its_runs_are_back(unstarted, database):
    database.touch()
    shutil.copytree(RELEASE / "run", unstarted.data_dir / "an export")
    with unstarted as server:
        [command] = offered(server.output)
        assert "lacks 1 run " in server.output
        assert command in words(server.client.get("/").text)
        assert "Restored 1 run." in paste(server, command).stdout
        assert "lacks" not in server.client.get("/").text
        assert server.client.get(f"/api/runs/{RUN}").json()["turns"]


def test_a_damaged_one_is_set_aside_and_a_torn_directory_holds_back_no_other(unstarted, database):
    database.write_bytes(junk := b"not a database" * 99)
    (torn := unstarted.data_dir / "0-torn").mkdir()
    for name in ("meta.json", "history.jsonl"):
        (torn / name).write_text('{"type": ')
    message = refusal(unstarted.run())
    assert "backup" not in message
    [command] = offered(message)
    result = paste(unstarted, command)
    assert RUN in result.stdout
    assert (result.returncode, str(torn / "meta.json") in result.stderr) == (1, True)
    assert [path.read_bytes() for path in unstarted.data_dir.glob("backups/replaced-*3")] == [junk]


def test_a_backup_is_offered_and_a_run_that_is_newer_than_it_is_kept(unstarted, database):
    shutil.copy(RELEASE / DATABASE, database)
    with unstarted as server:  # Migrating makes the backup.
        server.client.post(f"/api/runs/{RUN}/ask", json={"text": "After the backup"})
    database.write_bytes(b"not a database" * 99)
    _, command = offered(refusal(unstarted.run()))
    done = json.loads(paste(unstarted, f"{command} --json").stdout)
    [later] = done["runs"]
    with unstarted as server:
        old, new = (server.client.get(f"/api/runs/{id}").json() for id in (RUN, later["id"]))
        assert "Mine" in server.client.get("/").text, "a probe set, which no directory holds"
    assert [turn["userText"] for turn in new["turns"][len(old["turns"]) :]] == ["After the backup"]
