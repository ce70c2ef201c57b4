import os
import re
import shutil
import stat
from pathlib import Path

import pytest
from django.core.management import CommandError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from compaction import Message, Sizer, ToolCall, assistant, problems, tool_result, user
from compaction.state.reader import read_state
from explorer.handover.resume import Handover
from explorer.transcripts.registry import read_file
from explorer.transcripts.stores import STORES
from explorer.transcripts.subjects import Subject
from tests.support.handover import LAST_ANSWER, NEEDLE, RULE, in_store, long_log, ours
from tests.support.histories import new_run, take_turn
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog

pytestmark = pytest.mark.django_db(transaction=True)

OTHER = "99999999-2222-4333-8444-555555555555"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("strategy", ["ledger", "mask-tool-output"])
@pytest.mark.parametrize("tool", STORES)
def test_a_new_private_session_holds_the_work_within_the_budget(tool, strategy, project, command):
    original = long_log(project).write()
    before = original.read_bytes()
    done = command(
        "resume", SESSION, "--to", tool, "--strategy", strategy, "--budget=1500", "--json"
    )
    path = Path(done["path"])
    messages = Subject.of_file(path).messages
    text = "\n".join(message.text for message in messages)
    assert RULE in text and LAST_ANSWER in text and NEEDLE not in text
    assert f"--session {done['nativeId']}" in text
    assert Sizer().total(messages) == pytest.approx(done["tokensAfter"], abs=10)
    assert done["tokensAfter"] <= 1500 < done["tokensBefore"]
    assert done["command"] == " ".join([*STORES[tool].resume_command, done["nativeId"]])
    assert original.read_bytes() == before
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("tool", STORES)
def test_calls_stay_calls_only_in_their_own_tool(tool, project, command):
    done = command("resume", long_log(project).write(), "--to", tool, "--budget=99999", "--json")
    messages = Subject.of_file(done["path"]).messages
    assert sum(len(m.tool_calls) for m in messages) == (9 if tool == "claude-code" else 0)
    [holder] = [message for message in messages if NEEDLE in message.text]
    assert holder.role == "tool" or holder.origin, "a result must not read as the user's words"
    state = read_state(messages)
    assert [(file.path, file.edits) for file in state.files] == [("shop/total.py", 1)]
    assert (len(state.requests), state.last_answer.text) == (2, LAST_ANSWER)


@pytest.mark.parametrize("tool", STORES)
def test_it_is_listed_as_continued_and_nothing_is_counted_twice(tool, project, command):
    long_log(project).write()
    command("resume", "--to", tool, "--budget=99999")
    listed = command("sessions", "list", "--all", "--json")
    [new] = [session for session in listed if session.get("forkedFrom")]
    assert new["forkedFrom"] == f"claude-code:{SESSION}"
    assert new["title"].startswith("Continued: Fix the checkout total.")
    assert (new["beatCount"], new["toolCalls"], new.get("outputTokens", 0)) == (0, 0, 0)
    assert not read_file(new["path"]).calls


def test_its_page_leads_to_the_earlier_session(project, command, client):
    done = command("resume", long_log(project).write(), "--to=codex", "--json")
    command("sessions", "list", "--all")
    page = client.get(f"/explorations/id/{done['nativeId']}", follow=True, HTTP_HOST="localhost")
    link = re.search(r'href="([^"]+)">Continued from', page.text)[1]
    assert "<h1>Fix the checkout" in client.get(link, follow=True, HTTP_HOST="localhost").text


def test_what_codex_injects_is_left_out_and_its_patches_stay_freeform(project, command):
    log = CodexLog(cwd=str(project)).message("developer", "Sandbox rules.")
    log.message("user", "# AGENTS.md instructions\nUse tabs.").turn("Patch it.")
    log.item("reasoning", summary=[{"text": "Hmm."}], encrypted_content="sealed")
    log.item("custom_tool_call", call_id="c1", name="apply_patch", input="*** Begin Patch")
    log.item("custom_tool_call_output", call_id="c1", output="Patched.").write()
    written = Path(command("resume", "--json")["path"]).read_text()
    assert not any(text in written for text in ("Sandbox rules", "Use tabs", "sealed", "Hmm."))
    assert '"custom_tool_call","call_id":"c1","name":"apply_patch","input":"*** Begin' in written
    assert '"custom_tool_call_output"' in written


@pytest.mark.parametrize("strategy", ["ledger", "mask-tool-output"])
def test_work_before_a_sealed_compaction_goes_on(strategy, project, command):
    log = CodexLog(cwd=str(project)).turn("Release it.")
    log.item("function_call", call_id="c1", name="exec_command", arguments='{"cmd": "git push"}')
    log.item("function_call_output", call_id="c1", output="Process exited with code 0")
    sealed = [{"type": "compaction", "encrypted_content": "sealed"}]
    log.line("compacted", message="", replacement_history=sealed).turn("Now the docs.").write()
    path = command("resume", "--to", "pi", "--strategy", strategy, "--json")["path"]
    [pushed] = read_state(Subject.of_file(path).messages).effects
    assert (pushed.text, pushed.ending) == ("git push", "ok")


def test_a_run_goes_on_without_our_system_prompt(project, command):
    run = new_run(system_prompt="You are the workbench's own assistant.")
    take_turn(run)
    with pytest.raises(CommandError, match="--to claude-code"):
        command("resume", run)
    done = command("resume", run, "--to", "pi", "--json")
    assert "own assistant" not in Path(done["path"]).read_text()
    assert read_file(done["path"]).forked_from == f"context-explorer:{run}"


def test_a_summary_by_a_model_goes_on_too(project, command, provider):
    provider.script = lambda body: "The checkout total was mended."
    done = command("resume", long_log(project).write(), "--strategy=through-line-warm", "--json")
    assert "The checkout total was mended." in Path(done["path"]).read_text()


def test_a_session_resumed_twice_keeps_its_rule_and_one_note(project, command):
    path = long_log(project).write()
    for tool in ("codex", "pi", "claude-code"):
        done = command("resume", path, "--to", tool, "--budget=500", "--json")
        path = Path(done["path"])
    state = read_state(Subject.of_file(path).messages)
    assert [rule.text for rule in state.rules] == [RULE] and state.answers[-1].text == LAST_ANSWER
    assert path.read_text().count("<context-explorer>") == 1 and done["title"].count("Cont") == 1


def test_with_no_id_it_takes_the_newest_session_that_was_worked_in_here(project, command):
    with pytest.raises(CommandError, match="No session was started in"):
        command("compact")
    older = CodexLog(OTHER, cwd=str(project)).turn("An older task.").write()
    os.utime(older, (1, 1))
    in_store(long_log(project), project)
    ClaudeLog(OTHER, cwd="/elsewhere").turn("Another project.").write()
    for _ in range(2):  # The first leaves a newer file, in which nobody has worked yet.
        assert command("resume", "--json")["continuedFrom"] == f"claude-code:{SESSION}"
    assert RULE in command("compact")


def test_from_another_folder_the_command_goes_to_the_project_first(project, command, monkeypatch):
    other = project.with_name("my shop")
    other.mkdir()
    done = command("resume", long_log(project).write(), "--project", other, "--json")
    assert done["command"].endswith(f" && claude --resume {done['nativeId']}")
    assert "my shop" in done["command"] and read_file(done["path"]).project == str(other)


@pytest.mark.parametrize(
    ("spoil", "options", "complaint"),
    [
        (shutil.rmtree, [], "Codex was not found"),
        (lambda home: (home / "sessions").write_text(""), [], "Cannot write in"),
        (lambda home: None, ["--launch"], "`codex` is not on the PATH"),
        (lambda home: None, ["--project=missing"], "no folder"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(spoil, options, complaint, project, command):
    original = long_log(project).write()
    spoil(project.parent / ".codex")
    before = files_in(project.parent)
    with pytest.raises(CommandError, match=complaint):
        command("resume", original, "--to", "codex", *options)
    assert files_in(project.parent) == before


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_launch_starts_the_tool_in_the_project(project):
    program = project.parent / "bin" / "claude"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "started in $PWD with $*"\n')
    program.chmod(0o755)
    done = ours("resume", long_log(project).write(), "--launch", cwd=project.parent)
    assert f"started in {project} with --resume " in done.stdout


_TEXTS = st.text(min_size=1).map(lambda text: f"a{text}z")


@given(
    st.lists(st.tuples(_TEXTS, _TEXTS, _TEXTS), min_size=1, max_size=3), st.sampled_from([*STORES])
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
def test_any_conversation_reads_back_as_it_was_written(project, turns, tool):
    messages: list[Message] = []
    for number, (asked, result, answer) in enumerate(turns):
        call = ToolCall(f"call_{number}", "run", '{"command":"ls"}')
        messages += [user(asked), assistant("", call), tool_result(call, result), assistant(answer)]
    handover = Handover.of(Subject("T", messages, source=tool), messages, tool, recall=False)
    handover.write()
    back = Subject.of_file(handover.path).messages
    assert not problems(back) and list(back) == messages
