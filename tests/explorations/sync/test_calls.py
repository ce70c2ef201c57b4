"""Calls in the store: each counted once, summed by the hour, and added to an older database."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import Sum

from explorer.explorations.lookup import resolve
from explorer.explorations.models import EntryRow, SourceFile, SourceSession, UsageRow
from explorer.explorations.sync.syncer import prune, sync
from explorer.transcripts.registry import read_file
from tests.support.digests import cart_log
from tests.support.server import Server
from tests.support.stored import DATABASE, FIXTURES
from tests.support.transcripts import SESSION, ClaudeLog

COST = (3 * 3 + 900 * 0.3 + 10 * 15) / 1e6
"""Of one of ClaudeLog's replies, at Sonnet's prices."""


def priced(log):
    for line in log.lines:
        if line["type"] == "assistant":
            line["message"]["model"] = "claude-sonnet-4-5"
    return log


def copy_of(lines, session, hours=1):
    log = ClaudeLog(session, at=datetime.now(UTC) + timedelta(hours=hours))
    log.lines = [line | {"sessionId": session} for line in lines]
    log.last = lines[-1]["uuid"]
    return log


def total(figure):
    return UsageRow.objects.aggregate(total=Sum(figure))["total"]


@pytest.mark.django_db
def test_what_is_stored_is_what_was_read():
    log = ClaudeLog().user("go")
    log.line("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": ["Be brief."]})
    log.line("attachment", attachment={"type": "skill_listing", "content": "- knit: Knits."})
    read = read_file(priced(log.reply("Done.").turn("more")).write())

    sync()

    session = resolve(SESSION)
    assert read.calls[0].preamble and read.attachments
    assert (tuple(session.calls()), tuple(session.attachments())) == (read.calls, read.attachments)
    assert (session.reported_tokens, session.window) == (903, 200_000)
    assert (session.cost_usd, session.fullness) == pytest.approx((2 * COST, 903 / 200_000))
    assert [total(figure) for figure in ("calls", "prompt", "cached")] == [2, 1806, 1800]
    assert total("cache_write") is None


@pytest.mark.django_db
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_call_counts_once_across_resumes_and_subagents_in_any_order(order):
    origin = ClaudeLog().turn("one").turn("two")
    resumed = copy_of(origin.lines[2:], "resumed").turn("three")
    agent = copy_of(origin.lines, "agent", hours=-1).turn("task")
    folder = origin.write().with_suffix("")
    folder.with_suffix(".jsonl").unlink()
    files = [(origin, None), (resumed, None), (agent, folder / "subagents" / "agent-1.jsonl")]

    for index in order:
        priced(files[index][0]).write(files[index][1])
        sync()

    parent = resolve(SESSION)
    assert (total("calls"), total("cost_usd")) == (4, pytest.approx(4 * COST))
    assert (parent.cost_usd, parent.total_cost_usd) == pytest.approx((2 * COST, 3 * COST))
    assert len(resolve("resumed").calls(copies=False)) == resolve("resumed").call_count == 1


@pytest.mark.django_db
def test_an_archived_session_keeps_its_calls_and_once_pruned_its_fork_counts_them():
    origin = ClaudeLog().turn("one")
    copy_of(origin.lines, "fork").turn("two").write()
    path = origin.write()
    sync()

    path.unlink()
    sync()
    assert (len(resolve(SESSION).calls()), resolve("fork").call_count, total("calls")) == (1, 1, 2)

    prune()
    fork = resolve("fork")
    assert (fork.call_count, fork.unpriced_calls, fork.cost_usd, total("calls")) == (2, 2, None, 2)


@pytest.mark.django_db
def test_a_copy_under_another_name_is_no_fork_and_costs_nothing_more():
    path = ClaudeLog().turn("one").write()
    shutil.copy(path, path.with_name("keep-this.jsonl"))

    sync()

    assert [session.forked_from for session in SourceSession.objects.all()] == ["", ""]
    assert total("calls") == 1


@pytest.mark.django_db
def test_a_better_reading_of_the_same_file_keeps_the_fingerprint():
    log = ClaudeLog().turn("one")
    path = log.write()
    sync()
    file = SourceFile.objects.get()
    SourceFile.objects.update(signature="v0 " + file.signature.partition(" ")[2])
    EntryRow.objects.update(checksum=0)
    SourceSession.objects.update(fingerprint="as first read", entry_count=3)

    assert (sync().files_read, resolve(SESSION).fingerprint) == (1, "as first read")
    path.touch()
    assert (sync().files_read, resolve(SESSION).fingerprint) == (1, "as first read")
    log.turn("two").write()
    assert (sync().files_read, resolve(SESSION).fingerprint != "as first read") == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("file_is_there", [True, False])
def test_the_first_releases_database_gains_calls_and_keeps_its_digest(
    tmp_path, provider, file_is_there
):
    server = Server(tmp_path, provider.env)
    server.data_dir.mkdir()
    path = shutil.copy(FIXTURES / "format_1" / DATABASE, server.data_dir)
    before = json.loads((FIXTURES / "format_1" / "shown.json").read_text())["session"]
    if file_is_there:
        log = cart_log().compact("They fixed cart.py.").turn("And the tax?", "It is 19%.")
        log.write(server.home / ".claude" / "projects" / "shop" / "cart.jsonl")

    shown = json.loads(server.run("sessions", "show", before["id"], "--json", check=True).stdout)

    assert ("calls" in shown, "archived" in shown) == (file_is_there, not file_is_there)
    assert shown["reportedTokens"] == 903
    assert all(shown[key] == before[key] for key in ("messageCount", "outputTokens", "beatCount"))
    with closing(sqlite3.connect(path)) as database:
        query = """SELECT d.fingerprint = s.fingerprint FROM digests_digest d
            JOIN explorations_sourcesession s ON s.id = d.session_id WHERE s.public_id = ?"""
        assert database.execute(query, [before["id"]]).fetchall() == [(1,)]
