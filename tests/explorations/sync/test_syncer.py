import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from django.db import connection

from explorer.common.data_folder import data_dir
from explorer.explorations.lookup import AmbiguousSession, UnknownSession, resolve, short_id
from explorer.explorations.models import EntryRow, SourceSession
from explorer.explorations.search.full_text import search
from explorer.explorations.sync import uploads, writer
from explorer.explorations.sync.discovery import uploads_dir
from explorer.explorations.sync.syncer import add_folder, forget_folder, prune, sync
from explorer.runs.models import Run
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.beats import find_beats
from explorer.transcripts.registry import read_file
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog, tool_use, write_lines
from tests.support.uploads import add_upload

pytestmark = pytest.mark.django_db


def ids(sessions=None):
    return sorted(s.key for s in (SourceSession.objects.all() if sessions is None else sessions))


def test_what_is_stored_is_what_was_read():
    log = ClaudeLog().user("fix\0 it").reply(tool_use("a", file_path="/x.py")).result("a", "ok")
    path = log.compact("Fixed.").turn("thanks").write()
    steps = []

    sync(lambda *step: steps.append(step))

    session, entries = resolve(SESSION), read_file(path).entries
    assert (tuple(session.entries()), session.beats()) == (entries, find_beats(entries))
    assert tuple(session.entries(1, 3)) == entries[1:3]
    assert (session.branch, session.files, session.tools) == ("main", ["/x.py"], {"Read": 1})
    assert steps == [(0, 1), (1, 1)]


def test_each_tool_is_optional_and_honours_its_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    CodexLog().turn("needle").write(tmp_path / "archived_sessions" / "rollout.jsonl")

    assert sync().problems == []
    assert [hit.session.source for hit in search("needle")] == ["codex"]


def test_only_what_changed_is_read_and_written():
    log = ClaudeLog().turn("one")
    path = log.write()
    sync()
    before, rows = resolve(SESSION), list(EntryRow.objects.values_list("pk", flat=True))
    assert sync().files_read == 0

    os.utime(path, (1, 1))
    assert (sync().files_read, resolve(SESSION).fingerprint) == (1, before.fingerprint)

    log.turn("two").write()
    assert sync().sessions["updated"] == 1
    after = resolve(SESSION)
    assert (after.pk, after.beat_count) == (before.pk, 2)
    assert after.fingerprint != before.fingerprint
    assert list(EntryRow.objects.values_list("pk", flat=True))[:2] == rows


def test_a_rewritten_file_takes_its_old_text_out_of_the_index():
    ClaudeLog().turn("one").turn("walrus 海象").write()
    sync()
    ClaudeLog().turn("one").write()
    sync()

    with connection.cursor() as cursor:
        cursor.execute("SELECT rowid FROM explorations_search('walrus OR 海')")
        assert cursor.fetchall() == []


def test_a_bad_file_stops_nothing_and_stays_reported():
    folder = ClaudeLog().turn("good").write().parent
    write_lines(folder / "future.jsonl", [{"schema": 99}])
    write_lines(folder / "torn.jsonl", [*ClaudeLog("torn").turn("kept").lines, "{oops"])
    (folder / "folder.jsonl").mkdir()

    sync()
    report = sync()

    assert ids() == [SESSION, "torn"]
    assert [(Path(problem.path).name, str(problem)) for problem in report.problems] == [
        ("future.jsonl", "It is not in a format known from Claude Code."),
        ("torn.jsonl", "Records skipped: 1 not JSON."),
    ]


def test_history_outlives_the_tools_purge_until_it_is_pruned():
    path = ClaudeLog().turn("walrus").write()
    sync()
    path.unlink()

    assert sync().sessions["archived"] == 1
    assert search("walrus")[0].session.is_archived
    assert (prune(), search("walrus")) == (1, [])


def test_a_moved_file_keeps_its_row():
    path = CodexLog().turn("hi").write()
    sync()
    row = resolve(SESSION).pk
    archive = Path.home() / ".codex" / "archived_sessions"
    archive.mkdir()
    shutil.move(path, archive)
    sync()

    assert [(s.pk, s.is_archived) for s in SourceSession.objects.all()] == [(row, False)]


def test_a_copy_is_one_session_and_a_namesake_is_another(tmp_path):
    log = ClaudeLog("chat").turn("one")
    log.write(tmp_path / "a" / "chat.jsonl")
    log.turn("two").write(tmp_path / "b" / "chat.jsonl")
    ClaudeLog("chat").turn("unrelated").write(tmp_path / "c" / "chat.jsonl")
    add_folder(tmp_path)
    sync()

    assert sorted(SourceSession.objects.values_list("title", "beat_count")) == [
        ("one", 2),
        ("unrelated", 1),
    ]


def test_a_duplicate_takes_over_when_the_original_goes(tmp_path):
    log = ClaudeLog().turn("one")
    original = log.write()
    sync()
    copy = log.write(add_folder(tmp_path) / original.name)
    assert sync().sessions["duplicate"] == 1

    original.unlink()
    sync()

    assert (resolve(SESSION).path, prune()) == (str(copy), 0)


def test_a_fork_is_linked_and_what_it_copied_counts_once():
    original = ClaudeLog("first", at=datetime.now(UTC) - timedelta(hours=1)).turn("a").turn("b")
    fork = ClaudeLog("second")
    fork.lines = [line | {"sessionId": "second"} for line in original.lines]
    fork.turn("c").write()
    sync()
    original.write()
    sync()

    first, second = resolve("first"), resolve("second")
    assert (first.forked_from, second.forked_from) == ("", "claude-code:first")
    assert (first.shared_output_tokens, second.shared_output_tokens) == (0, 20)
    assert second.output_tokens == 30


def test_sub_agents_nest_whichever_is_stored_first():
    folder = Path.home() / ".claude" / "projects" / "p"
    ClaudeLog().turn("task").write(folder / "agent-a1.jsonl")
    sync()
    assert ids(SourceSession.objects.matching().top_level()) == [f"{SESSION}:agent-a1"]

    ClaudeLog().turn("go").write()
    sync()

    assert ids(SourceSession.objects.matching().top_level()) == [SESSION]
    assert resolve("agent-a1").parent == resolve(SESSION[:8])


def test_filters():
    ClaudeLog("old", at=datetime.now(UTC) - timedelta(days=31)).turn("a").write()
    ClaudeLog("inside", cwd="/home/ada/shop/web").turn("a").write()
    ClaudeLog("beside", cwd="/home/ada/shop-2").turn("a").write()
    CodexLog("codex").turn("a").write()
    sync()
    matching = SourceSession.objects.matching

    assert ids(matching(days=30)) == ["beside", "codex", "inside"]
    assert ids(matching(project="/home/ada/shop/")) == ["inside", "old"]
    assert ids(matching(source="codex")) == ["codex"]


def test_ids_resolve_in_their_short_forms_and_are_never_paths():
    path = ClaudeLog().turn("a").write()
    ClaudeLog("11111111-9999").turn("b").write()
    CodexLog("019e03b2-11a2-7320-9098-5d831813e66c").turn("c").write()
    sync()

    for name in (f"claude-code:{SESSION}", SESSION, "claude-code:11111111-2", "11111111-2"):
        assert resolve(name).key == SESSION
    assert resolve(short_id(resolve("codex:019e"))).source == "codex"
    with pytest.raises(AmbiguousSession, match=SESSION):
        resolve("1111")
    for name in ("", "%%%%", f"claude-code:../{path.name}", str(path), "\ud83d\0"):
        with pytest.raises(UnknownSession, match="There is no session"):
            resolve(name)


def test_an_added_folder_is_remembered_until_it_is_forgotten(tmp_path):
    add_folder(tmp_path)
    path = CodexLog().turn("hi").write(tmp_path / "deep" / "any.jsonl")
    sync()
    assert ids() == [SESSION]

    assert forget_folder(tmp_path) == 1
    sync()
    assert (ids(), path.exists()) == ([], True)


def test_a_sync_that_dies_midway_is_carried_on(monkeypatch):
    log = ClaudeLog()
    for number in range(5):
        log.turn(f"prompt{number}")
    path = log.write()
    monkeypatch.setattr(writer, "_BATCH_ROWS", 4)
    flush = writer.Writer.flush

    def dies_the_third_time(writer):
        if EntryRow.objects.count() == 8:
            raise KeyboardInterrupt
        flush(writer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer.Writer, "flush", dies_the_third_time)
        sync()
    assert (EntryRow.objects.count(), ids(SourceSession.objects.matching())) == (8, [])
    assert search("prompt0") == []

    assert sync().sessions["added"] == 1
    assert tuple(resolve(SESSION).entries()) == read_file(path).entries
    assert len(search("prompt")) == 5


@pytest.mark.parametrize("by", ["row", "folder"])
def test_a_deleted_run_vanishes(by, django_capture_on_commit_callbacks):
    run = Run.objects.create()
    folder, name = data_dir() / run.id, f"context-explorer:{run.id}"
    write_lines(folder / "meta.json", [{"type": "context-explorer", "title": "Ours"}])
    write_lines(folder / "transcript.jsonl", [{"type": "user", "message": {"content": "walrus"}}])
    sync()
    assert resolve(name).title == "Ours"

    if by == "row":
        with django_capture_on_commit_callbacks(execute=True):
            run.delete()
    else:
        shutil.rmtree(folder)
        sync()

    assert (ids(), search("walrus")) == ([], [])


@pytest.mark.parametrize("name", ["../../up.jsonl", "..\\up.jsonl", "..", "", "a\0b/.", "x" * 999])
def test_an_upload_stays_in_its_folder(name, tmp_path):
    content = CodexLog().turn("hi").write(tmp_path / "x").read_bytes()

    (session,) = add_upload(name, [content])

    assert Path(session.path).resolve().parent.parent == uploads_dir().resolve()
    assert add_upload("again.jsonl", [content]) == [session]
    assert sync().files_read == 0


@pytest.mark.parametrize(
    ("chunks", "complaint"), [([b"{}"], "unknown"), ([b"x" * 6] * 2, "larger")]
)
def test_a_refused_upload_leaves_nothing(chunks, complaint, monkeypatch):
    monkeypatch.setattr(uploads, "UPLOAD_BYTES", 10)

    with pytest.raises(TranscriptError, match=complaint):
        add_upload("a.jsonl", chunks)

    assert (list(uploads_dir().iterdir()), sync().problems) == ([], [])
