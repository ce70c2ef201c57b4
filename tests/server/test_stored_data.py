"""The database's safety, against the real process."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.server.test_lifetime import refusal

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes and limits")


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def database(unstarted):
    assert unstarted.run("account", "ada").returncode == 0
    return unstarted.data_dir / "explorer.sqlite3"


def test_it_is_backed_up_before_a_migration_and_only_then(unstarted, database):
    assert not (unstarted.data_dir / "backups").exists()
    sql(database, "DROP TABLE django_session")
    sql(database, "DELETE FROM django_migrations WHERE app = 'sessions'")
    result = unstarted.run("account", "ada", "--token")
    unstarted.run("migrate")
    [backup] = (unstarted.data_dir / "backups").iterdir()
    assert str(backup) in result.stderr
    assert result.stdout.startswith("ce_")
    assert sql(backup, "SELECT username FROM auth_user") == [("ada",)]
    tables = "SELECT count(*) FROM sqlite_master WHERE name = 'django_session'"
    assert (sql(backup, tables), sql(database, tables)) == ([(0,)], [(1,)])


def test_a_newer_or_damaged_one_is_refused_and_left_alone(unstarted, database):
    sql(database, "INSERT INTO django_migrations VALUES (999, 'runs', '9999_next', '2030-01-01')")
    before = database.read_bytes()
    for command in ([], ["migrate"], ["account", "bob"]):
        assert "newer release" in refusal(unstarted.run(*command))
    assert database.read_bytes() == before
    database.write_bytes(b"not a database" * 99)
    assert "is damaged" in refusal(unstarted.run())


def obey_file_modes():
    """Root ignores them, so the child gives up that privilege."""
    if os.geteuid() == 0:
        import ctypes

        drop_from_bounding_set, override_modes = 24, 1
        ctypes.CDLL(None).prctl(drop_from_bounding_set, override_modes)


@posix_only
def test_a_read_only_folder_is_explained(unstarted, database):
    for path in (*unstarted.data_dir.iterdir(), unstarted.data_dir):
        path.chmod(0o500)
    try:
        for command in ([], ["account", "bob"]):
            message = refusal(unstarted.run(*command, preexec_fn=obey_file_modes, timeout=30))
            assert "writable" in message
            assert str(unstarted.data_dir) in message
    finally:
        unstarted.data_dir.chmod(0o700)


def test_a_folder_that_cannot_be_made_is_explained(unstarted):
    unstarted.data_dir.write_text("a file")
    assert "CONTEXT_EXPLORER_DIR" in refusal(unstarted.run())


@posix_only
def test_a_full_disk_refuses_the_question_and_loses_nothing(unstarted, database):
    cap = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000,) * 2)"
    unstarted.command = [sys.executable, "-c", f"{cap}; from explorer.cli import main; main()"]
    client = unstarted.start().client
    run = client.post("/api/runs", json={"probes": []}).json()["id"]
    client.post(f"/api/runs/{run}/ask", json={"text": "Kept?"})
    for _ in range(40):
        other = client.post("/api/runs", json={"systemPrompt": "x" * 90_000})
        if other.is_error:
            break
    assert other.status_code == 503
    assert "not full" in other.json()["error"]
    asked = client.post(f"/api/runs/{run}/ask", json={"text": "y" * 500_000})
    assert asked.status_code == 503
    assert [t["userText"] for t in client.get(f"/api/runs/{run}").json()["turns"]] == ["Kept?"]
