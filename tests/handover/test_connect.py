import io
import json
import os
import tomllib

import pytest
from django.core.management import CommandError

from explorer.handover.connections import connection
from explorer.handover.hook import ROOM, respond
from explorer.transcripts.stores import STORES
from tests.support.handover import RULE, long_log, ours
from tests.support.transcripts import tool_use

THEIR_HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}
THEIRS = {
    ".claude/settings.json": json.dumps({"model": "opus", **THEIR_HOOKS}, indent=2) + "\n",
    ".claude.json": '{\n  "primaryApiKey": "made-up-secret",\n  "name": "Zoë \\ud83d"\n}\n',
    ".codex/hooks.json": json.dumps(THEIR_HOOKS, indent=2) + "\n",
    ".codex/config.toml": '# Mine.\nmodel = "m"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n',
}


def settings_in(home):
    found = (path for path in home.rglob("*") if path.is_file() and "data" not in path.parts)
    return {path.relative_to(home).as_posix(): path.read_text(encoding="utf-8") for path in found}


@pytest.mark.parametrize("theirs", [THEIRS, {}], ids=["settings", "none"])
@pytest.mark.parametrize("tool", STORES)
def test_connecting_twice_then_removing_leaves_all_as_it_was(tool, theirs, scratch_home, command):
    for name, text in theirs.items():
        (scratch_home / name).write_text(text, encoding="utf-8")
    shown = command("connect", tool, "--yes")
    assert " hook " in shown.replace('"', " ") and "made-up-secret" not in shown
    connected = settings_in(scratch_home)
    assert connection(tool).state == "connected"
    assert command("connect", tool, "--json")["changes"] == []
    assert settings_in(scratch_home) == connected
    command("connect", tool, "--remove", "--yes")
    assert settings_in(scratch_home) == theirs
    assert connection(tool).state == "not-connected"


@pytest.mark.parametrize(
    "servers", ["mcp_servers = { a = { command = 'a' } }", "mcp_servers.a.command = 'a'"]
)
def test_other_spellings_of_toml_keep_their_meaning(servers, scratch_home, command):
    config = scratch_home / ".codex/config.toml"
    config.write_bytes(f"\ufeff{servers}\r\nmodel = 'm'\r\n".encode())
    command("connect", "codex", "--yes")
    found = tomllib.loads(config.read_text(encoding="utf-8-sig"))
    assert found["model"] == "m" and set(found["mcp_servers"]) == {"a", "context-explorer"}


@pytest.mark.parametrize(("typed", "state"), [("y\n", "connected"), ("\n", "not-connected")])
def test_it_asks_first(typed, state, command, monkeypatch):
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(typed))
    with pytest.raises(CommandError, match="Add --yes"):
        command("connect", "claude-code")
    terminal.isatty = lambda: True
    try:
        command("connect", "claude-code")
    except CommandError as error:
        assert str(error) == "Nothing was changed."
    assert connection("claude-code").state == state


@pytest.mark.parametrize("text", ["{ // a comment\n}", "[]", '{"mcpServers": 3}'])
def test_settings_that_cannot_be_read_are_left_alone(text, scratch_home, command):
    (scratch_home / ".claude.json").write_text(text)
    with pytest.raises(CommandError, match=r"\.claude\.json is not as its tool writes it"):
        command("connect", "claude-code", "--yes")
    assert settings_in(scratch_home) == {".claude.json": text}


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_a_linked_file_stays_linked_and_keeps_its_mode(scratch_home, command):
    (real := scratch_home / "dotfile.json").write_text("{}")
    real.chmod(0o640)
    (scratch_home / ".claude/settings.json").symlink_to(real)
    command("connect", "claude-code", "--yes")
    assert "SessionStart" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


def test_a_failure_on_the_second_file_undoes_the_first(scratch_home, command):
    (scratch_home / "file").touch()
    (scratch_home / ".claude.json").symlink_to(scratch_home / "file" / "below")
    with pytest.raises(CommandError, match="Cannot use"):
        command("connect", "claude-code", "--yes")
    assert not (scratch_home / ".claude/settings.json").exists()


def test_a_moved_installation_is_noticed_and_replaced(scratch_home, command, monkeypatch):
    command("connect", "claude-code", "--yes")
    monkeypatch.setenv("CONTEXT_EXPLORER_DIR", str(scratch_home / "moved" / "data"))
    assert connection("claude-code").state == "outdated"
    command("connect", "claude-code", "--yes")
    settings = json.loads((scratch_home / ".claude/settings.json").read_text())
    [group] = settings["hooks"]["SessionStart"]
    assert "moved" in group["hooks"][0]["command"]


def added(log):
    event = json.dumps({"transcript_path": str(log.write())}).encode()
    return respond("claude-code", event)["hookSpecificOutput"]["additionalContext"]


def test_the_hook_adds_what_the_summary_lacks_however_many_came_before(project):
    log = long_log(project).compact("We worked.").turn("Go on.")
    log.reply(tool_use("push", "Bash", command="git push origin main")).result("push", "Pushed.")
    assert all(text in added(log) for text in (RULE, "shop/total.py", "git push", " recall "))
    after = added(log.compact(f"The user said: {RULE}"))
    assert RULE not in after and "git push" in after


def test_the_hook_keeps_to_its_room(project):
    log = long_log(project)
    for number in range(400):
        log.turn(f"Never rename the column called number_{number}.")
    assert len(added(log)) / 4 < ROOM + 150


@pytest.mark.slow
@pytest.mark.parametrize("event", ["", '{"transcript_path": "/no/such.jsonl"}'])
def test_a_failing_hook_is_silent_and_doctor_tells(event, project, command):
    done = ours("hook", "codex", cwd=project, input=event)
    assert (done.stdout, done.stderr) == ("", "")
    [codex] = [t for t in command("doctor", "--json")["codingTools"] if t["id"] == "codex"]
    assert ("/no/such.jsonl" if event else "JSON") in codex["lastFailure"]["detail"]
    assert "The hook last failed" in command("doctor")
