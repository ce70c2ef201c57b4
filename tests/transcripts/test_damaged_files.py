"""Damaged, oversized and oddly saved files."""

import json
import re
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction import problems
from compaction.context.json_text import MAX_DEPTH
from explorer.explorations.sync.rows import rows_of
from explorer.transcripts.base import files
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.beats import context_at, find_beats
from explorer.transcripts.registry import read_file
from tests.support.transcripts import (
    ClaudeLog,
    CodexLog,
    gemini_message,
    pi_message,
    said,
    tool_use,
    write_lines,
)


def claude():
    log = ClaudeLog().user("café").reply(tool_use("a", path="x.py")).result("a", "ok")
    return log.compact("So far.").turn("two").lines


def codex():
    log = CodexLog(forked_from_id="p").turn("café").usage(5)
    log.item("function_call", call_id="a", arguments="{}").item("function_call_output", call_id="a")
    return (
        log.line("compacted", message="S")
        .turn("two")
        .event("thread_rolled_back", num_turns=1)
        .lines
    )


def pi():
    return [
        {"type": "session", "id": "s", "parentSession": "/a/b.jsonl"},
        pi_message("1", None, "user", "café"),
        pi_message("2", "1", "assistant", [{"type": "toolCall", "id": "a"}], usage={"output": 1}),
        pi_message("3", "2", "toolResult", "ok", toolCallId="a"),
        {"type": "compaction", "id": "4", "parentId": "3", "summary": "S", "firstKeptEntryId": "3"},
    ]


def gemini():
    return [
        {"sessionId": "g", "projectHash": "h"},
        gemini_message("1", "user", "café"),
        gemini_message("2", "gemini", "Hm.", toolCalls=[{"id": "a", "result": "ok"}]),
        {"$rewindTo": "2"},
    ]


def others():
    """An OpenCode export, and lines of Cursor's, umwelten's and a plain list."""
    parts = [{"type": "tool", "state": {"status": "completed", "output": "ok"}}]
    asked = {"info": {"role": "user"}, "parts": [{"type": "text", "text": "café"}]}
    answered = {"info": {"role": "assistant"}, "parts": parts}
    return [
        [{"info": {"id": "ses"}, "messages": [asked, answered]}],
        [
            {"role": "user", "message": {"content": [{"type": "text", "text": "café"}]}},
            {"role": "assistant", "message": {"content": [tool_use("a")]}},
        ],
        [{"type": "umwelten_compaction"}, {"type": "user", "message": {"content": "café"}}],
        [{"role": "user", "content": "café"}, {"role": "tool", "content": [{"output": {}}]}],
    ]


LOGS = [claude(), codex(), pi(), gemini(), *others()]
"""Each begins with the prompt "café"."""


def opening(lines):
    """The lines up to the one that holds the first prompt."""
    return lines[: 1 + next(i for i, line in enumerate(lines) if "café" in repr(line))]


def read_soundly(path, skipped=None):
    """The session, checked to be one that can be stored and continued."""
    transcript = read_file(path, skipped)
    beats = find_beats(transcript.entries)
    assert [beat.start for beat in beats[1:]] == [beat.end for beat in beats[:-1]]
    assert sum(beat.number > 0 for beat in beats) == len(said(transcript))
    for beat in beats:
        assert problems(context_at(transcript.entries, beat.number)) == []
    assert len(rows_of(transcript, path).entries) == len(transcript.entries)
    return transcript


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "session.jsonl"


@given(st.sampled_from(LOGS), st.data())
def test_a_file_cut_before_its_first_prompt_ends_is_refused_or_has_no_prompt(path, lines, data):
    whole = write_lines(path, opening(lines)).read_bytes().rstrip()
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])

    try:
        assert said(read_soundly(path)) == []
    except TranscriptError as refusal:
        assert re.search("It is empty|no usable record|not JSON|format is unknown", str(refusal))


@given(st.sampled_from([lines for lines in LOGS if opening(lines) != lines]), st.data())
def test_a_later_cut_costs_only_the_unfinished_line(path, lines, data):
    kept = data.draw(st.integers(len(opening(lines)), len(lines) - 1))
    unfinished = write_lines(path, [lines[kept]]).read_bytes().rstrip()
    expected = read_soundly(write_lines(path, lines[:kept]), before := Counter())
    with path.open("ab") as file:
        file.write(unfinished[: data.draw(st.integers(1, len(unfinished) - 1))])

    found = read_soundly(path, skipped := Counter())

    assert said(found)[0] == "café"
    assert (found.entries, skipped - before) == (expected.entries, {files.UNFINISHED: 1})


@given(st.sampled_from([lines for lines in LOGS if len(lines) > 1]), st.data())
def test_shuffled_repeated_and_missing_lines_lose_no_prompt_unseen(path, lines, data):
    start = lines[: len(opening(lines)) + 1]  # Codex writes a prompt on two lines.
    drawn = start + data.draw(st.lists(st.sampled_from(lines[1:]), max_size=20))

    found = read_soundly(write_lines(path, drawn))

    assert "café" in said(found) or found.abandoned_prompts
    assert set(said(found)) <= {prompt for prompt in ("café", "two") if repr(prompt) in repr(drawn)}


def with_one_value_replaced(value, odd):
    yield odd
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (value | {key: new} for new in with_one_value_replaced(child, odd))
    elif isinstance(value, list):
        for i, child in enumerate(value):
            for new in with_one_value_replaced(child, odd):
                yield [*value[:i], new, *value[i + 1 :]]


@pytest.mark.parametrize("odd", [None, -1e300, [{"a": {}}]], ids=str)
def test_any_field_may_have_the_wrong_type(path, odd):
    for lines in LOGS:
        start = opening(lines)
        for damaged in list(with_one_value_replaced(lines, odd))[1:]:
            write_lines(path, damaged)
            if damaged[: len(start)] == start:
                found = read_soundly(path)
                assert "café" in said(found) or found.abandoned_prompts, damaged
            else:  # The damage may have taken what tells its format.
                with suppress(TranscriptError):
                    read_soundly(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "\n\n  \n"])
def test_a_file_reads_alike_however_it_was_saved(path, encoding, newline):
    clean = read_file(write_lines(path, claude()))
    path.write_bytes(path.read_text("utf-8").replace("\n", newline).encode(encoding))
    skipped = Counter()

    assert (read_file(path, skipped), skipped) == (clean, {})


@pytest.mark.parametrize(
    ("encoding", "bad"), [("utf-8", b"\xe9"), ("utf-16-le", b"\x00\xd8")], ids=["8", "16"]
)
def test_bad_bytes_are_replaced_and_counted_but_a_replacement_character_is_not(path, encoding, bad):
    lines = ClaudeLog().turn("café").turn("\ufffd").lines
    saved = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode(encoding)
    path.write_bytes(saved.replace("é".encode(encoding), bad))
    skipped = Counter()

    assert said(read_file(path, skipped)) == ["caf\ufffd", "\ufffd"]
    assert skipped == {files.MISENCODED: 1}


def test_half_a_surrogate_pair_is_replaced(path):
    lines = [json.dumps(line) for line in ClaudeLog().turn("cut \ud83d, whole 😀").lines]

    assert said(read_file(write_lines(path, lines))) == ["cut \ufffd, whole 😀"]


def test_half_a_pair_inside_a_calls_arguments_is_replaced_too(path):
    log = CodexLog().item("function_call", call_id="a", arguments=json.dumps({"x": "\ud83d 😀"}))

    assert read_file(log.write(path)).entries[0].message.tool_calls[0].input == {"x": "\ufffd 😀"}


def test_only_a_line_end_ends_a_line_and_a_bad_line_loses_only_itself(path):
    prompt = "a\u2028b\u2029c\x85d"
    lines = ClaudeLog().turn(prompt).lines
    write_lines(path, ["[oops", lines[0], "42", {"type": "user", "message": 7}, lines[1]])
    path.write_bytes(path.read_bytes() + b'{"type": "us')
    skipped = Counter()

    assert [entry.message.text for entry in read_file(path, skipped).entries] == [prompt, "Done."]
    assert skipped == {files.NOT_JSON: 1, files.MISSHAPEN: 2, files.UNFINISHED: 1}


@pytest.mark.parametrize("log", [claude, codex, pi])
def test_an_unknown_record_is_counted_only_if_it_holds_a_message(path, log):
    speaking = {"type": "utterance", "message": {"role": "user", "content": "hi"}}
    skipped = Counter()

    read_file(write_lines(path, [*log(), speaking, {"type": "telemetry"}]), skipped)

    assert skipped == {files.UNKNOWN_TYPE: 1}


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 1500, 200_000])
def test_deep_nesting_is_refused_and_counted(path, depth):
    def nested(levels):
        return '{"a":' * levels + "1" + "}" * levels

    skipped = Counter()
    read_file(write_lines(path, [*claude(), nested(depth), nested(MAX_DEPTH)]), skipped)

    assert skipped == {files.TOO_DEEP: 1}


def test_a_long_line_is_refused_and_counted(path, monkeypatch):
    monkeypatch.setattr(files, "TRANSCRIPT_LINE_CHARS", 5000)
    skipped = Counter()

    transcript = read_file(ClaudeLog().turn("x" * 50_000).turn("short").write(path), skipped)

    assert (said(transcript), skipped) == (["short"], {files.TOO_LONG: 1})


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.jsonl", b"", "It is empty"),
        ("a.jsonl", b'{"name": "left-pad"}\n', "Its format is unknown"),
        ("a.jsonl", b"\x89PNG\n\x1a\n", "no usable record: 2 not JSON"),
        ("a.json", b'{\n "messages": [', "not JSON: .* line 2"),
        ("a.jsonl.zst", b"not compressed", "cannot be unpacked"),
        ("a.db", b"SQLite format 3\0" + b"x" * 200, "database cannot be read"),
    ],
)
def test_what_is_no_transcript_is_refused_by_name(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(TranscriptError, match=f"{name}.*{complaint}"):
        read_file(tmp_path / name)
