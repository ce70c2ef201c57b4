"""A store that is there and yields nothing is named, with the reason."""

import json
from pathlib import Path

import pytest

from explorer.transcripts.survey import silent_stores, survey
from tests.support.server import Server
from tests.support.transcripts import ClaudeLog, write_database, write_lines


def unknown_opencode(home):
    return write_database(home / ".local/share/opencode/opencode.db", "CREATE TABLE future (x)")


def test_only_the_tools_that_are_here_are_listed_and_one_good_file_will_do():
    write_lines(ClaudeLog().turn("hi").write().with_name("zz.jsonl"), ["not JSON"])

    assert [(each.source, each.files, each.problem) for each in survey()] == [
        ("claude-code", 2, "")
    ]


def test_each_way_of_yielding_nothing_has_its_reason():
    home = Path.home()
    unknown_opencode(home)
    write_lines(home / ".cursor/chats/a/b/store.db", ["binary"])
    write_lines(home / ".codex/sessions/rollout.jsonl", ["not JSON"])
    write_lines(home / ".claude/projects/-p/empty.jsonl", [])
    (home / ".pi/agent/sessions").mkdir(parents=True)
    (home / ".gemini").mkdir()
    (home / ".gemini/tmp").symlink_to(home / ".gemini/tmp")

    reasons = {each.source: each.problem for each in silent_stores()}

    assert "no known version of OpenCode" in reasons.pop("opencode")
    assert "1 chat only in store.db" in reasons.pop("cursor")
    assert "no transcript in a known format" in reasons.pop("pi")
    assert "1 not JSON" in reasons.pop("codex")
    assert "No conversation was found in its 1 file" in reasons.pop("claude-code")
    assert "cannot be read" in reasons.pop("gemini")
    assert not reasons


def test_the_cursor_clis_unread_chats_are_named_beside_those_that_are_read():
    cursor, said = Path.home() / ".cursor", {"role": "user", "message": {"content": "hi"}}
    write_lines(cursor / "projects/p/agent-transcripts/b/b.jsonl", [said])
    for chat in "bcd":
        write_lines(cursor / f"chats/a/{chat}/store.db", ["binary"])

    read, unread = survey()

    assert (read.files, read.problem) == (1, "")
    assert "2 chats only in store.db" in unread.problem


@pytest.mark.slow
def test_doctor_and_the_empty_list_name_it(tmp_path, provider):
    server = Server(tmp_path, provider.env)
    folder = str(unknown_opencode(server.home).parent)

    [found] = json.loads(server.run("doctor", "--json").stdout)["transcripts"]
    assert found["path"] == folder
    assert found["problem"] in " ".join(server.run("sessions", "list").stdout.split())


@pytest.mark.django_db
def test_the_empty_page_names_it(client):
    unknown_opencode(Path.home())

    page = client.get("/explorations/", headers={"HX-Request": "true"})

    assert "no known version of OpenCode" in page.text
