"""What each release stored opens whole: later ones may show more of it, but never less."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support import stored
from tests.support.comparisons import words
from tests.support.server import Server
from tests.support.stored import DATABASE, FIXTURES, MANIFESTS, shown_run, shown_session

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("release", sorted(FIXTURES.glob("*_*")), ids=lambda path: path.name),
]


# Dies as a migration is about to be recorded, when its changes have been made.
KILLED = """
import os
from django.db.migrations.recorder import MigrationRecorder
from explorer.cli import main
record = MigrationRecorder.record_applied
def record_or_die(self, app, name):
    if app == "sessions":
        print("Dying", flush=True)
        os.kill(os.getpid(), 9)
    record(self, app, name)
MigrationRecorder.record_applied = record_or_die
main()
"""


def cut_to(old, new):
    """`new` without the keys that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


@pytest.fixture
def shown(release):
    return json.loads((release / "shown.json").read_text())


@pytest.fixture
def server(tmp_path, provider):
    server = Server(tmp_path, provider.env)
    server.data_dir.mkdir()
    return server


def goes_on(server, run_id):
    return (
        '"turn-complete"' in server.client.post(f"/api/runs/{run_id}/ask", json={"text": "On"}).text
    )


def kill_halfway(server):
    """Django's last migration is undone first, so that even the newest format has one to run."""
    with closing(sqlite3.connect(server.data_dir / DATABASE)) as database:
        database.executescript(
            "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"
        )
    dying = Server(server.home, server.env, command=[sys.executable, "-c", KILLED])
    assert dying.run().stdout == "Dying\n"


def test_the_data_folder_and_the_manifests_after_an_upgrade_that_was_killed(release, shown, server):
    shutil.copy(release / DATABASE, server.data_dir)
    for folder in release.glob("folders/*"):
        shutil.copytree(folder, server.data_dir / folder.name)
    kill_halfway(server)
    shutil.copytree(release / "manifests", server.home / MANIFESTS)
    with server:
        for run_id, old in shown["runs"].items():
            assert cut_to(old, shown_run(server, run_id)) == old
            assert goes_on(server, run_id)
        compared = server.client.get(f"/runs/{shown['exported']}/turns/2/compare").text
        assert "Which port has search?" in words(compared)
        if release.name == "format_1":
            assert "Literals 100%" in words(compared), "its cards have a share and no scorecard"
        else:
            check_what_format_2_added(server, shown)
        assert "Mine" in server.client.get("/").text

    def command(*arguments):
        return server.run(*arguments, "--json", check=True).stdout

    session = shown["session"]
    assert cut_to(session, shown_session(server)) == session
    assert session["id"] in command("sessions", "grep", "integer cents")
    assert session["id"] in command("sessions", "search", "rounded")
    assert session["title"] in command("explorations", "show", "Cart work")


def check_what_format_2_added(server, shown):
    draft = server.client.get(f"{stored.session_url(server, stored.BILLED)}/compact").text
    assert stored.PIN in draft
    assert cut_to(shown["calls"], stored.shown_calls(server)) == shown["calls"]
    assert cut_to(shown["uploaded"], shown_session(server, stored.UPLOADED)) == shown["uploaded"]
    recalled = server.run("recall", "rounds twice", "--session", shown["successor"], check=True)
    assert "It rounds twice." in recalled.stdout


def test_the_run_directory(release, shown, server):
    server.run("import", release / "run", check=True)
    old = shown["runs"][shown["exported"]]
    with server:
        assert cut_to(old, shown_run(server, old["id"])) == old
        assert goes_on(server, old["id"])
