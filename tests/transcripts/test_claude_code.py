import json
from collections import Counter

import pytest

from compaction import problems
from explorer.transcripts.beats import context_at
from explorer.transcripts.registry import read_file
from tests.support.transcripts import SESSION, ClaudeLog, said, tool_use


def test_a_reply_of_several_lines_is_one_message_with_its_largest_count():
    log = ClaudeLog().user("go")
    log.reply({"type": "thinking", "thinking": "Hm.", "signature": "x"}, id="m", tokens=9)
    log.reply("Looking.", tool_use("a"), id="m", tokens=9).result("a", "first")
    log.reply(tool_use("b"), id="m", tokens=159).result("b", "second", is_error=True)

    transcript = read_file(log.write())

    _, reply, first, second = transcript.entries
    assert (transcript.output_tokens, transcript.tool_calls) == (159, 2)
    assert (reply.message.text, reply.message.reasoning) == ("Looking.", "Hm.")
    assert [call.id for call in reply.message.tool_calls] == ["a", "b"]
    assert reply.reported_tokens == 903
    assert (first.message.tool_name, second.message.is_error) == ("Read", True)


@pytest.mark.parametrize("forms", ["a", "q", "aq", "qa"])
def test_a_prompt_typed_mid_turn_counts_once(forms):
    log = ClaudeLog().user("go").reply(tool_use("a")).result("a", "ok")
    log.lines.append({"type": "queue-operation", "operation": "enqueue", "content": "and lint"})
    for form in forms:
        if form == "a":
            log.line("attachment", attachment={"type": "queued_command", "prompt": "and lint"})
        else:
            absorbed = {"reason": "absorbed_mid_turn", "content": "and lint"}
            log.lines.append({"type": "queue-operation", **absorbed})

    assert said(read_file(log.reply("Both done.").write())) == ["go", "and lint"]


def test_editor_markup_is_not_part_of_the_prompt_or_title():
    opened = {"type": "text", "text": "<ide_opened_file>a.py is open</ide_opened_file>"}
    transcript = read_file(ClaudeLog().turn([opened, {"type": "text", "text": "fix this"}]).write())

    assert (said(transcript), transcript.title) == (["fix this"], "fix this")


def test_the_project_is_the_recorded_directory_not_the_folders_name():
    log = ClaudeLog(cwd="/Users/john.doe/deja-vu").turn("hi")
    log.lines.insert(0, {"type": "file-history-snapshot"})

    assert read_file(log.write()).project == "/Users/john.doe/deja-vu"


def test_a_call_without_a_result_gets_an_error_before_it_is_sent():
    log = ClaudeLog().user("go").reply(tool_use("lost")).turn("never mind")

    context = context_at(read_file(log.write()).entries)

    assert problems(context) == []
    assert (context[2].tool_call_id, context[2].is_error) == ("lost", True)


def test_only_a_command_that_the_model_answers_is_a_prompt():
    log = ClaudeLog().user("<command-name>/clear</command-name>")
    log.user("<local-command-stdout></local-command-stdout>")
    log.user(
        "<command-message>review</command-message><command-name>/review</command-name>"
        "<command-args>a < b</command-args>"
    )
    log.user("Review the following.", isMeta=True).reply("Fine.")
    log.user("[Request interrupted by user]")

    assert said(read_file(log.write())) == ["/review a < b"]


def test_a_rewind_drops_its_branch_but_not_what_that_cost():
    log = ClaudeLog().turn("one")
    fork = log.last
    log.user("wrong").reply(tool_use("x")).result("x", "ok").turn("more wrong")
    log.user("right", parentUuid=fork).reply(tool_use("a"), id="m")
    first_call = log.last
    log.reply(tool_use("b"), id="m").result("b", "B").result("a", "A", parentUuid=first_call)

    transcript = read_file(log.write())

    assert said(transcript) == ["one", "right"]
    assert [e.message.text for e in transcript.entries[-2:]] == ["B", "A"]
    assert (transcript.abandoned_prompts, transcript.tool_calls) == (2, 3)
    assert transcript.output_tokens == 40


def test_a_chosen_title_wins_and_another_files_summary_is_ignored():
    log = ClaudeLog().turn("first words")
    log.lines.append({"type": "summary", "summary": "Elsewhere", "leafUuid": "other"})
    assert read_file(log.write()).title == "first words"

    log.lines.append({"type": "summary", "summary": "Ours", "leafUuid": log.last})
    assert read_file(log.write()).title == "Ours"

    log.lines += [
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Its"},
    ]
    assert read_file(log.write()).title == "Mine"


def test_a_sub_agent_has_a_parent_a_description_and_no_prompts(tmp_path):
    log = ClaudeLog().user("Find the bug", isSidechain=True).reply("Found.", isSidechain=True)
    path = log.write(tmp_path / SESSION / "subagents" / "agent-a1.jsonl")
    path.with_suffix(".meta.json").write_text(json.dumps({"description": "Bug hunt"}))

    transcript = read_file(path)

    assert (transcript.parent_id, transcript.title) == (f"claude-code:{SESSION}", "Bug hunt")
    assert (said(transcript), said(transcript, "injected")) == ([], ["Find the bug"])


def test_an_inline_sidechain_is_counted_but_is_not_in_the_context():
    log = ClaudeLog().user("go").reply(tool_use("task", "Task"))
    main = log.last
    log.user("Look around", isSidechain=True, parentUuid=None).reply(
        tool_use("ls"), isSidechain=True
    )
    log.result("task", "Nothing there.", parentUuid=main)

    transcript = read_file(log.write())

    assert [entry.message.text for entry in transcript.entries] == ["go", "", "Nothing there."]
    assert (transcript.tool_calls, transcript.output_tokens) == (2, 20)


def test_a_renamed_file_is_no_fork(tmp_path):
    assert read_file(ClaudeLog().turn("one").write(tmp_path / "mine.jsonl")).forked_from == ""


def test_the_record_of_a_request_is_no_lost_conversation():
    log, skipped = ClaudeLog().turn("one"), Counter()
    message = {"role": "user", "content": "one"}
    log.lines += [{"type": kind, "message": message} for kind in ("api-request-blob", "unheard-of")]

    read_file(log.write(), skipped)

    assert skipped.total() == 1


def test_a_compaction_keeps_the_messages_that_it_preserved():
    log = ClaudeLog().turn("one", "Kept.")
    metadata = {"preservedMessages": {"uuids": [log.last]}}
    log.compact("Summary.").lines[-2]["compactMetadata"] = metadata

    assert [message.text for message in read_file(log.write()).entries[-1].kept] == ["Kept."]
