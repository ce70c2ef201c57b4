"""Cursor and OpenCode, through a sync, since one database holds many sessions."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from explorer.explorations.lookup import resolve
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.syncer import sync
from explorer.transcripts.registry import SOURCES
from tests.support.transcripts import insert_rows, write_database, write_lines

pytestmark = pytest.mark.django_db

CURSOR = "CREATE TABLE ItemTable (key UNIQUE, value); CREATE TABLE cursorDiskKV (key UNIQUE, value)"
OPENCODE_1 = """
    CREATE TABLE session (id, parent_id, directory, title, revert, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, time_created, data);
"""


def texts(name):
    return [entry.message.text for entry in resolve(name).entries()]


def cursor_chat(chat, *bubbles, **composer):
    headers = [{"bubbleId": str(index)} for index in range(len(bubbles) + 1)]  # one has no row
    yield f"composerData:{chat}", {"fullConversationHeadersOnly": headers, **composer}
    yield from ((f"bubbleId:{chat}:{index}", bubble) for index, bubble in enumerate(bubbles))


def cursor_global():
    return next(iter(SOURCES["cursor"].find()))


def opencode_db():
    return Path.home() / ".local" / "share" / "opencode" / "opencode.db"


def test_cursor_lists_chats_that_their_workspace_no_longer_does():
    workspace = cursor_global().parent.parent / "workspaceStorage" / "abc"
    migrated = [("composer.composerData", {"hasMigratedComposerData": True})]
    write_database(workspace / "state.vscdb", CURSOR, ItemTable=migrated)
    write_lines(workspace / "workspace.json", [{"folder": "file:///home/ada/my%20shop"}])
    headers = {"allComposers": [{"composerId": "c1", "workspaceIdentifier": {"id": "abc"}}]}
    tool = {"name": "read_file", "rawArgs": '{"path": "a.py"}', "result": "print()"}
    bubbles = [{"type": 1, "text": "read it"}, {"type": 2, "toolFormerData": tool}]
    rows = [
        *cursor_chat("c1", *bubbles, name="Reading", subagentComposerIds=["c2"], blobKey="SECRET"),
        *cursor_chat("c2", {"type": 1, "text": "task"}),
        *cursor_chat("draft"),
        ("composerData:null", None),
    ]
    items = [("composer.composerHeaders", headers)]
    write_database(cursor_global(), CURSOR, ItemTable=items, cursorDiskKV=rows)

    assert sync().problems == []

    (chat,) = SourceSession.objects.matching().top_level()
    assert (chat.public_id, chat.project) == ("cursor:abc:c1", "/home/ada/my shop")
    assert (texts("c1"), chat.files) == (["read it", "", "print()"], ["a.py"])
    assert [child.key for child in chat.subagents.all()] == ["c2"]
    assert "SECRET" not in str(list(SourceSession.objects.values()))


def test_cursors_database_replaces_the_agent_transcript_of_the_same_chat():
    transcript = Path.home() / ".cursor/projects/p/agent-transcripts/c1/c1.jsonl"
    write_lines(transcript, [{"role": "user", "message": {"content": "from the file"}}])
    sync()
    row = resolve("c1").pk

    rows = cursor_chat("c1", {"type": 1, "text": "from the database"})
    write_database(cursor_global(), CURSOR, cursorDiskKV=rows)
    sync()

    assert (resolve("c1").pk, texts("c1")) == (row, ["from the database"])


def test_a_cursor_workspace_with_only_prompts():
    path = cursor_global().parent.parent / "workspaceStorage" / "old" / "state.vscdb"
    write_database(path, CURSOR, ItemTable=[("aiService.prompts", [{"text": "hello"}])])
    sync()

    assert texts("cursor:old") == ["hello"]


def add_opencode_turn(database, session, name, text):
    insert_rows(database, "message", [(name, session, 1, {"role": "user"})])
    insert_rows(database, "part", [(name, name, session, 1, {"type": "text", "text": text})])
    database.commit()


def test_opencode_rows_that_are_only_in_the_log_are_seen_and_others_left_alone():
    sessions = [(name, None, "/p", "", None, 1, 1) for name in ("ses_a", "ses_b")]
    write_database(opencode_db(), OPENCODE_1, session=sessions)
    with closing(sqlite3.connect(opencode_db())) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0")
        add_opencode_turn(writer, "ses_a", "m1", "first")
        add_opencode_turn(writer, "ses_b", "m2", "other")
        sync()
        add_opencode_turn(writer, "ses_a", "m3", "second")
        report = sync()

    assert texts("opencode:ses_a") == ["first", "second"]
    assert +report.sessions == {"updated": 1}
    assert not resolve("ses_b").is_archived


def test_opencode_tools_compactions_and_reverts():
    tool = {"type": "tool", "tool": "bash", "state": {"status": "error", "error": "denied"}}
    turns = [
        ({"role": "user"}, {"type": "text", "text": "run"}),
        ({"role": "assistant", "tokens": {"output": 3, "reasoning": 4}}, tool),
        ({"role": "assistant", "summary": True}, {"type": "text", "text": "Ran."}),
        ({"role": "user"}, {"type": "text", "text": "undone"}),
    ]
    write_database(
        opencode_db(),
        OPENCODE_1,
        session=[("ses_a", None, "/p", "Title", {"messageID": "m3"}, 1, 1)],
        message=[(f"m{i}", "ses_a", i, message) for i, (message, _) in enumerate(turns)],
        part=[(f"p{i}", f"m{i}", "ses_a", i, part) for i, (_, part) in enumerate(turns)],
    )
    sync()

    session = resolve("ses_a")
    assert texts("ses_a") == ["run", "", "denied", "Ran."]
    assert (session.output_tokens, session.compactions, session.abandoned_prompts) == (7, 1, 1)


def test_opencode_2():
    write_database(
        opencode_db(),
        "CREATE TABLE session_v2 (id, title);"
        "CREATE TABLE session_message (session_id, type, seq, data)",
        session_v2=[("ses_a", "Two")],
        session_message=[
            ("ses_a", "assistant", 2, {"content": [{"type": "text", "text": "Hi."}]}),
            ("ses_a", "user", 1, {"text": "hello"}),
        ],
    )
    sync()

    assert texts("ses_a") == ["hello", "Hi."]


def test_opencodes_loose_files():
    storage = opencode_db().parent / "storage"
    write_lines(storage / "session/p/ses_a.json", [{"id": "ses_a", "title": "Old"}])
    write_lines(storage / "message/ses_a/msg_1.json", [{"role": "user"}])
    write_lines(storage / "part/msg_1/prt_1.json", [{"type": "text", "text": "hello"}])
    sync()

    assert texts("ses_a") == ["hello"]


def test_an_unknown_schema_is_reported():
    write_database(opencode_db(), "CREATE TABLE session_v9 (id)")

    (problem,) = sync().problems

    assert problem.error == "Its tables are those of no known version of OpenCode."


def test_an_older_cursor_keeps_its_chats_in_the_workspace():
    bubbles = [
        {"type": "user", "delegate": {"a": "Why is the tide late?"}},
        {"type": "ai", "rawText": "The moon.", "modelType": "gpt-4o"},
    ]
    tabs = [
        {"tabId": "t1", "chatTitle": "Tides", "lastSendTime": 1728e9, "bubbles": bubbles},
        {"tabId": "empty", "bubbles": [{"type": "user"}]},
    ]
    conversation = [{"type": 1, "text": "Draw it"}, {"type": 2, "text": "Drawn."}]
    items = [
        ("workbench.panel.aichat.view.aichat.chatdata", {"tabs": tabs}),
        (
            "composer.composerData",
            {"allComposers": [{"composerId": "c1", "conversation": conversation}]},
        ),
        ("aiService.prompts", [{"text": "Why is the tide late?"}]),
    ]
    workspace = cursor_global().parent.parent / "workspaceStorage" / "abc"
    write_database(workspace / "state.vscdb", CURSOR, ItemTable=items)

    assert sync().problems == []

    listed = {session.public_id: session.title for session in SourceSession.objects.all()}
    assert listed == {"cursor:abc:t1": "Tides", "cursor:abc:c1": "Draw it"}
    assert texts("t1") == ["Why is the tide late?", "The moon."]
