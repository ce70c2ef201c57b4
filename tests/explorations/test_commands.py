import io
import json
import os
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command

from compaction import ModelRef, assistant, user
from explorer.runs.store.runs import create_seeded_run
from explorer.runs.store.setups import Setup
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog, tool_use, write_lines

pytestmark = pytest.mark.django_db


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue() + ("" if "--json" in arguments else err.getvalue())


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


@pytest.fixture
def path():
    log = ClaudeLog().user("fix the cart").reply(tool_use("a", file_path="cart.py"))
    log.result("a", "def total(): ...\n" * 400).reply("Fixed cart_total.")
    return log.turn("thanks").write()


def test_sync_counts_what_it_read_and_skipped(path, tmp_path):
    write_lines(tmp_path / "odd.jsonl", [{"what": 1}])

    report = run_json("sessions", "sync", "--sessions-dir", tmp_path)

    assert (report["added"], report["skippedFiles"], report["sources"]) == (
        1,
        1,
        {"claude-code": 1},
    )
    assert "odd.jsonl: Its format is unknown" in run("sessions", "sync")
    assert "Skipped 1 file." in run("sessions", "list")
    assert run_json("sessions", "sync", "--forget-dir", tmp_path)["problems"] == []


def test_list_shows_thirty_days_with_sub_agents_nested(path):
    ClaudeLog("old", at=datetime(2020, 1, 1, tzinfo=UTC)).turn("ancient").write()
    ClaudeLog().turn("a task").write(path.with_name("agent-a1.jsonl"))

    (session,) = run_json("sessions", "list")

    assert (
        session.items()
        >= {
            "id": f"claude-code:{SESSION}",
            "source": "claude-code",
            "project": "/home/ada/shop",
            "title": "fix the cart",
            "beatCount": 2,
            "toolCalls": 1,
            "outputTokens": 30,
        }.items()
    )
    assert [child["title"] for child in session["subagents"]] == ["a task"]
    assert len(run_json("sessions", "list", "--all")) == 2
    assert "└ a task" in run("sessions", "list")


def test_a_file_and_its_id_show_the_same(path):
    for subcommand in ("show", "beats"):
        assert run_json("sessions", subcommand, path) == run_json("sessions", subcommand, "1111")
    assert "Read ×1" in run("sessions", "beats", path)


def test_unknown_values_are_left_out():
    assert "outputTokens" not in run_json("sessions", "show", CodexLog().turn("hi").write())


def test_grep(path):
    (hit,) = run_json("sessions", "grep", "cart_total")

    assert (hit["sessionId"], hit["beat"]) == (f"claude-code:{SESSION}", 1)
    assert run_json("sessions", "grep", "cart_total", "--source", "codex") == []


@pytest.mark.parametrize(
    "command",
    [
        "sessions list",
        "sessions show 1111 --messages",
        "sessions beats 1111",
        "sessions grep evil",
        "compact 1111",
    ],
)
def test_transcript_text_is_neither_markup_nor_escape_codes(command):
    evil = "[/bold]evil :smile: \x1b]0;x\x07\x9b2J\u202e"
    ClaudeLog(cwd=f"/{evil}").user(evil).reply(evil, tool_use("a", evil, path=evil)).write()

    printed = run(*command.split())

    assert "[/bold]evil :smile:" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("sessions show nothing", "no session 'nothing'"),
        ("sessions beats gone.jsonl", "no file gone.jsonl"),
        ("sessions list --sessions-dir nowhere", "not a folder"),
        ("sessions sync --forget-dir .", "never added"),
        ("compact 1111 --strategy best", "Choose from: .*ledger"),
        ("compact 1111 --budget 0", "whole number"),
        ("compact 1111 --beat 9", "choose 1 to 2"),
    ],
)
def test_bad_input_names_the_cause(path, command, complaint):
    with pytest.raises(CommandError, match=complaint):
        run(*command.split())


def test_compact_fits_the_budget_and_its_output_is_a_transcript(path, tmp_path):
    result = run_json("compact", path, "--budget", 200, "--pin", "Ship on Friday")

    assert result["tokensAfter"] <= 200 < result["tokensBefore"]
    assert "Ship on Friday" in str(result["messages"])
    again = write_lines(tmp_path / "again.json", [result])
    assert run_json("compact", again)["tokensBefore"] == result["tokensAfter"]
    assert run_json("compact", SESSION, "--beat", 1)["tokensBefore"] < result["tokensBefore"]


def test_compacts_output_keeps_its_pins_when_fed_back(path, tmp_path):
    first = run_json("compact", path, "--pin", "Ship on Friday")
    (pin,) = [message for message in first["messages"] if message.get("pinned")]
    later = [{"role": role, "content": "More. " * 500} for role in ("user", "assistant") * 4]
    again = write_lines(tmp_path / "again.json", [{"messages": first["messages"] + later}])

    for subject in (again, "messages:again"):
        options = ("--strategy", "recent", "--budget", 200, "--sessions-dir", tmp_path)
        assert pin in run_json("compact", subject, *options)["messages"]


def test_compact_takes_a_runs_live_context():
    setup = Setup(ModelRef("vllm", "scripted"), system_prompt="Be brief.")
    seeded = create_seeded_run(setup, [user("hi"), assistant("Hello.")], title="T", origin={})

    for name in (seeded.id, f"context-explorer:{seeded.id}"):
        result = run_json("compact", name, "--strategy", "recent", "--budget", 5000)
        assert [m["content"] for m in result["messages"]] == ["Be brief.", "hi", "Hello."]


@pytest.mark.django_db(transaction=True)
def test_compact_asks_the_default_model_for_a_summary(path, provider):
    result = run_json("compact", path, "--strategy", "through-line-warm", "--focus", "the totals")

    assert "the totals" in str(provider.requests[-1])
    assert result["usage"]["completionTokens"] > 0


@pytest.mark.django_db(transaction=True)
def test_compact_masks_keys_before_a_transcript_leaves_the_machine(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    key = "sk-ant-" + "a1B2" * 10
    log = ClaudeLog().user(f"use {key}").reply(tool_use("a", command=key)).result("a", key)
    run_json("compact", log.write(), "--strategy", "through-line-warm", "--model", "openai/gpt-4o")
    assert str(provider.requests).count("[masked]") == 3
    assert key not in str(provider.requests)


@pytest.mark.django_db(transaction=True)
def test_compact_keeps_a_runs_thinking_setting_and_window(provider):
    setup = Setup(ModelRef("ollama", "scripted"), thinking=False)
    seeded = create_seeded_run(setup, [user("hi"), assistant("Hello.")], title="T", origin={})
    seeded.window = 12_345
    seeded.save()

    run_json("compact", seeded.id, "--strategy", "through-line-warm")

    assert provider.requests[-1]["think"] is False
    assert provider.requests[-1]["options"]["num_ctx"] == 12_345


def test_the_ledger_lists_only_what_a_person_asked():
    log = ClaudeLog().user("Caveat: a hook ran. " * 20, isMeta=True).turn("Mend the cart")
    path = log.turn("And the tax", "It is long. " * 900).write()
    asked = run_json("compact", path, "--budget", "400")["text"].split("\n\n")[1]
    assert asked.splitlines() == ["- Mend the cart", "- And the tax"]


def test_a_budget_that_holds_nothing_says_so(path):
    assert "leaves no room" in run_json("compact", path, "--budget", "20")["notes"][0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_as_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CommandError, match="is a pipe"):
        run_json("compact", tmp_path / "pipe")
