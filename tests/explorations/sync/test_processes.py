"""Syncs in processes of their own: in the background, side by side, and killed."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from explorer.common.data_folder import data_dir
from explorer.common.jobs import drain
from explorer.common.threads import in_thread
from explorer.explorations.search.full_text import search
from explorer.explorations.sync import background, parser
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.explorations.sync.syncer import sync
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

SYNC = [sys.executable, "-m", "explorer", "sessions", "sync", "--json"]


def count(query):
    with closing(sqlite3.connect(data_dir() / "explorer.sqlite3", timeout=20)) as database:
        return database.execute(f"SELECT count(*) FROM {query}").fetchone()[0]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.django_db(transaction=True)
async def test_a_background_sync_reports_its_progress_and_its_end():
    ClaudeLog().turn("walrus").write()

    await start_sync()
    job = latest_sync()
    assert job.is_running
    await job.ended()

    assert (job.error, job.done, job.total, job.report["added"]) == ("", 1, 1, 1)
    assert len(await in_thread(search, "walrus")) == 1
    await start_sync(unless_within=60)
    assert latest_sync() is job


@pytest.mark.django_db(transaction=True)
async def test_a_sync_ends_with_the_server_and_the_next_server_knows(monkeypatch):
    data_dir().mkdir(exist_ok=True)
    await start_sync()
    await drain()
    assert not latest_sync().is_running

    monkeypatch.setattr(background, "_latest", background.SyncJob())
    assert "stopped before it was done" in latest_sync().error


@pytest.mark.django_db
@pytest.mark.parametrize("child_works", [True, False])
def test_other_processes_do_the_reading_unless_they_die(child_works, monkeypatch):
    for number in range(3):
        ClaudeLog(f"session-{number}").turn("walrus").write()
    monkeypatch.setattr(parser, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(parser.os, "cpu_count", lambda: 2)
    if child_works:
        monkeypatch.setattr(parser, "_parse", read_here := Mock(wraps=parser._parse))
    else:
        monkeypatch.setattr(parser, "__name__", "no_such_module")

    assert sync().sessions["added"] == len(search("walrus")) == 3
    assert not child_works or not read_here.called


def test_killed_and_rival_syncs_leave_every_message_stored_once(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "explorer.settings")
    subprocess.run(SYNC, check=True, capture_output=True)
    turns = [20] * 40 + [4000] * 3
    chance = random.Random(5)
    chance.shuffle(turns)
    for number, length in enumerate(turns):
        log = ClaudeLog(f"session-{number}")
        for _ in range(length):
            log.turn("walrus")
        log.write()

    for _ in range(3):
        enough = count("explorations_entryrow") + chance.randint(1, 3000)
        with subprocess.Popen(SYNC, stdout=subprocess.DEVNULL) as doomed:
            wait_until(lambda enough=enough: count("explorations_entryrow") >= enough)
            doomed.kill()
    assert count("explorations_entryrow") < 2 * sum(turns)
    rivals = [subprocess.Popen(SYNC, stdout=subprocess.PIPE) for _ in range(2)]
    reports = [json.loads(rival.communicate()[0]) for rival in rivals]

    assert [(report["sessions"], report["problems"]) for report in reports] == [(43, [])] * 2
    assert count("explorations_entryrow") == 2 * sum(turns)
    assert count("explorations_beatrow") == count("explorations_search('walrus')") == sum(turns)
