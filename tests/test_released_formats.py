"""What each release stored opens whole: later ones may show more of it, but never less."""

import json
import shutil

import pytest

from tests.support.choosing import words
from tests.support.server import Server
from tests.support.stored import DATABASE, FIXTURES, MANIFESTS, shown_run, shown_session

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("release", sorted(FIXTURES.glob("*_*")), ids=lambda path: path.name),
]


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


def test_the_database_and_the_manifests(release, shown, server):
    shutil.copy(release / DATABASE, server.data_dir)
    shutil.copytree(release / "manifests", server.home / MANIFESTS)
    with server:
        for run_id, old in shown["runs"].items():
            assert cut_to(old, shown_run(server, run_id)) == old
            assert goes_on(server, run_id)
        compared = server.client.get(f"/runs/{shown['exported']}/turns/2/compare").text
        assert "Which port has search?" in words(compared)
        assert "Literals 100%" in words(compared), "its cards have a share and no scorecard"
        assert "Mine" in server.client.get("/").text

    def command(*arguments):
        return server.run(*arguments, "--json", check=True).stdout

    session = shown["session"]
    assert cut_to(session, shown_session(server)) == session
    assert session["id"] in command("sessions", "grep", "integer cents")
    assert session["id"] in command("sessions", "search", "rounded")
    assert session["title"] in command("explorations", "show", "Cart work")


def test_the_run_directory(release, shown, server):
    server.run("import", release / "run", check=True)
    old = shown["runs"][shown["exported"]]
    with server:
        assert cut_to(old, shown_run(server, old["id"])) == old
        assert goes_on(server, old["id"])
