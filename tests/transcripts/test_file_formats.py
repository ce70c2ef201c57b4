"""pi, Gemini CLI, umwelten, Cursor's agent transcripts and plain message lists."""

import json
from pathlib import Path

import pytest

from compaction import ToolCall, assistant, system, tool_result, user
from compaction.formats.records import to_json
from explorer.transcripts.beats import context_at
from explorer.transcripts.registry import SOURCES, read_file
from tests.support.transcripts import gemini_message, pi_message, said, write_lines

PI_HEADER = {"type": "session", "version": 3, "id": "s", "cwd": "/Users/me/app"}


def test_pi_follows_the_last_entry_and_keeps_the_tail_of_a_compaction():
    lines = [
        PI_HEADER,
        pi_message("1", None, "user", "one"),
        pi_message("2", "1", "assistant", "One.", usage={"output": 5}),
        pi_message("3", "2", "user", "left behind"),
        pi_message("4", "3", "assistant", [{"type": "toolCall", "id": "c"}], usage={"output": 7}),
        pi_message("5", "2", "user", "two"),
        {"type": "compaction", "id": "6", "parentId": "5", "summary": "S", "firstKeptEntryId": "5"},
        {"type": "session_info", "id": "7", "parentId": "6", "name": "Named"},
    ]
    path = write_lines(Path.home() / ".pi/agent/sessions/--Users-me-app--/t_s.jsonl", lines)

    transcript = read_file(path)

    assert (transcript.id, transcript.title) == ("pi--Users-me-app--t_s.jsonl", "Named")
    assert (said(transcript), transcript.abandoned_prompts) == (["one", "two"], 1)
    assert (transcript.output_tokens, transcript.tool_calls) == (12, 1)
    assert [message.text for message in context_at(transcript.entries)] == ["S", "two"]


def test_pis_edits_change_the_context_and_leave_the_history(tmp_path):
    def edit(id, parent, target, content):
        link = {"id": id, "parentId": parent, "targetId": target}
        return {"type": "context_edit", **link, "replacement": content and {"content": content}}

    lines = [
        PI_HEADER,
        pi_message("1", None, "user", "one"),
        pi_message("2", "1", "assistant", "Half an ans"),
        edit("3", "2", "2", None),
        pi_message("4", "3", "assistant", [{"type": "toolCall", "id": "c"}]),
        pi_message("5", "4", "toolResult", "long log", toolCallId="c"),
        edit("6", "5", "1", "on a branch that was left"),
        edit("7", "5", "5", "pruned"),
    ]
    entries = read_file(write_lines(tmp_path / "pi.jsonl", lines)).entries

    assert [message.text for message in context_at(entries)] == ["one", "", "pruned"]
    whole = [message.text for message in context_at(entries, whole=True)]
    assert whole == ["one", "Half an ans", "", "long log"]


def test_pi_version_1_is_linear_and_a_project_may_keep_its_own(tmp_path):
    lines = [
        {"type": "session", "id": "s"},
        *({"type": "message", "message": {"role": "user", "content": text}} for text in "ab"),
        {"type": "compaction", "summary": "S", "firstKeptEntryIndex": 2},
    ]

    transcript = read_file(write_lines(tmp_path / ".pi" / "sessions" / "x.jsonl", lines))

    assert transcript.id == f"piloc:{tmp_path}:x.jsonl"
    assert [message.text for message in context_at(transcript.entries)] == ["S", "b"]


def test_pi_loses_only_the_line_that_is_damaged(tmp_path):
    lines = [PI_HEADER, pi_message("1", None, "user", "a"), "{", pi_message("3", "2", "user", "b")]

    assert said(read_file(write_lines(tmp_path / "x.jsonl", lines))) == ["a", "b"]


def test_gemini_replays_its_log_and_both_generations_are_found():
    project = Path.home() / ".gemini" / "tmp" / "shop"
    response = [{"functionResponse": {"response": {"output": "a.txt"}}}]
    call = {"id": "c", "name": "ls", "args": {}, "status": "success", "result": response}
    header = {"sessionId": "g", "projectHash": "h"}
    lines = [
        header,
        gemini_message("0", "user", "/help"),
        gemini_message("1", "user", [{"text": "list"}]),
        gemini_message("2", "gemini", "", tokens={"output": 1}),
        gemini_message("2", "gemini", "", tokens={"output": 4, "thoughts": 2}, toolCalls=[call]),
        gemini_message("3", "user", "oops"),
        gemini_message("4", "gemini", "Eh?"),
        {"$rewindTo": "3"},
        {"$set": {"summary": "Listing"}},
    ]
    new = write_lines(project / "chats" / "session-new.jsonl", lines)
    old = project / "chats" / "session-old.json"
    old.write_text(json.dumps(header | {"messages": [lines[2]]}, indent=2))
    (project / ".project_root").write_text("/home/ada/shop\n")

    transcript = read_file(new)

    assert set(SOURCES["gemini"].find()) == {new, old}
    assert said(transcript) == said(read_file(old)) == ["list"]
    assert said(transcript, "message") == ["", "a.txt"]
    assert (transcript.title, transcript.project) == ("Listing", "/home/ada/shop")
    assert transcript.output_tokens == 6


def test_umwelten_reads_frozen_segments_before_the_live_one(tmp_path):
    def line(type, text):
        return {"type": type, "message": {"role": "user", "content": text}}

    folder = tmp_path / "web-1"
    write_lines(folder / "transcript.2026-01-01T00-00-00.000Z.jsonl", [line("user", "old")])
    compaction = {"type": "umwelten_compaction", "summary": "S"}
    write_lines(folder / "transcript.jsonl", [compaction, line("message", "new")])
    write_lines(folder / "meta.json", [{"created": "2026-01-01T00:00:00Z", "systemPrompt": "Be."}])

    transcript = read_file(folder)

    assert (transcript.id, said(transcript)) == ("habitat-web-1", ["old", "new"])
    assert [message.text for message in context_at(transcript.entries)] == ["Be.", "S", "new"]


def test_cursor_agent_transcripts_in_both_forms():
    folder = Path.home() / ".cursor" / "projects" / "app" / "agent-transcripts"
    reply = [{"type": "text", "text": "On it.\n[REDACTED]"}, {"type": "tool_use", "name": "Read"}]
    lines = [
        {"role": "user", "message": {"content": "<user_query>\nread\n</user_query>"}},
        {"role": "assistant", "message": {"content": reply}},
        {"type": "turn_ended"},
    ]
    write_lines(folder / "a" / "a.jsonl", lines)
    (folder / "b.txt").write_text("user:\n<user_query>read</user_query>\nassistant:\nOn it.\n")

    found = [read_file(path) for path in SOURCES["cursor"].find() if path.exists()]

    assert [(t.id, said(t), said(t, "message"), t.tool_calls) for t in found] == [
        ("cursor:a", ["read"], ["On it."], 1),
        ("cursor:b", ["read"], ["On it."], 0),
    ]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrapped", [True, False])
def test_the_http_apis_messages_read_back_as_they_were(tmp_path, wrapped, indent):
    call = ToolCall("c", "calculator", '{"a":1}')
    messages = [system("Be."), user("sum"), assistant("Hm.", call), tool_result(call, "1")]
    listed = [to_json(message) for message in messages]
    path = tmp_path / "context.json"
    path.write_text(json.dumps({"messages": listed} if wrapped else listed, indent=indent))

    assert context_at(read_file(path).entries) == messages


def test_an_openai_message_list(tmp_path):
    call = {"id": "c", "function": {"name": "f", "arguments": "{}"}}
    lines = [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ]

    context = context_at(read_file(write_lines(tmp_path / "chat.jsonl", lines)).entries)

    assert context[1:] == [assistant("", ToolCall("c", "f")), tool_result(ToolCall("c", "f"), "ok")]


def test_a_pi_skill_is_the_command_that_was_typed_and_its_text_is_injected(tmp_path):
    skill = '<skill name="knots" location="/k/SKILL.md">\nPrefer a bowline.\n</skill>'
    lines = [pi_message("a", None, "user", f"{skill}\n\nmoor the boat")]

    read = read_file(write_lines(tmp_path / "pi.jsonl", lines))

    assert (said(read), said(read, "injected")) == (["/skill:knots moor the boat"], [skill])
