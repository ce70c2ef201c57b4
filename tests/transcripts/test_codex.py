from collections import Counter
from pathlib import Path

import pytest
import zstandard

from explorer.explorations.lookup import resolve
from explorer.explorations.sync.syncer import sync
from explorer.transcripts.beats import context_at
from explorer.transcripts.registry import read_file
from tests.support.transcripts import SESSION, CodexLog, said, write_database, write_lines


def test_what_events_repeat_is_read_once():
    log = CodexLog().message("developer", "Be safe.").message("user", "<environment_context>x")
    log.turn("list files", "Listing.")
    log.item("function_call", name="shell", arguments='{"command": "ls"}', call_id="c")
    log.item("function_call_output", call_id="c", output=[{"type": "input_text", "text": "a.txt"}])

    transcript = read_file(log.usage(40).usage(40).usage(40).usage(55).write())

    assert (said(transcript), said(transcript, "message")) == (
        ["list files"],
        ["Listing.", "a.txt"],
    )
    assert (transcript.id, transcript.project) == (f"codex:{SESSION}", "/srv/api")
    assert (transcript.output_tokens, transcript.tool_calls) == (55, 1)


@pytest.mark.parametrize("parent_exists", [True, False])
def test_a_fork_is_not_charged_for_what_it_replays(parent_exists):
    if parent_exists:
        CodexLog("parent").turn("old", turn_id="t1").usage(1856).write()
    fork = CodexLog(forked_from_id="parent").line("session_meta", id="parent")
    fork.event("task_started", turn_id="t1").event("user_message", message="old").usage(1856)

    transcript = read_file(fork.turn("new", turn_id="t2").usage(2365).write())

    assert (transcript.output_tokens, said(transcript)) == (509, ["new"])
    assert (transcript.id, transcript.forked_from) == (f"codex:{SESSION}", "codex:parent")


def test_the_parents_file_tells_which_turns_a_fork_copied_whole():
    CodexLog("parent").turn("old", turn_id="t1").usage(100).write()
    fork = CodexLog(forked_from_id="parent").turn("old", turn_id="t1").usage(100)

    assert read_file(fork.turn("new", turn_id="t2").usage(130).write()).output_tokens == 30


def test_a_paginated_prompt_starts_a_beat():
    log = CodexLog(history_mode="paginated")
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "hello"}]}
    log.event("item_completed", item=item).message("user", "hello").message("assistant", "Hi.")

    assert said(read_file(log.write())) == ["hello"]


def test_injected_markup_of_an_unlisted_kind_is_no_prompt():
    log = CodexLog().message("user", "<plugin_list>a</plugin_list>").turn("again").turn("again")

    assert said(read_file(log.write())) == ["again", "again"]


def test_a_rollback_undoes_turns_and_a_compaction_replaces_the_context():
    log = CodexLog().turn("keep").turn("undo").event("thread_rolled_back", num_turns=1)
    history = [{"type": "message", "role": "user", "content": [{"text": "keep"}]}]
    log.line("compacted", message="So far.", replacement_history=history).turn("next")

    transcript = read_file(log.write())

    assert (said(transcript), transcript.abandoned_prompts) == (["keep", "next"], 1)
    assert [m.text for m in context_at(transcript.entries)] == ["So far.", "keep", "next", "Done."]


def test_the_oldest_rollouts_have_bare_items(tmp_path):
    lines = [
        {"id": "old", "timestamp": "2025-05-01T00:00:00Z", "instructions": None},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "hi"}]},
    ]

    transcript = read_file(write_lines(tmp_path / "rollout.jsonl", lines))

    assert (transcript.id, said(transcript)) == ("codex:old", ["hi"])


def test_a_compressed_rollout_with_a_stored_title():
    path = CodexLog().turn("hi").write()
    packed = path.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(path.read_bytes()))
    state = Path.home() / ".codex" / "state_5.sqlite"
    write_database(state, "CREATE TABLE threads (id, title)", threads=[(SESSION, "Greeting")])

    transcript = read_file(packed)

    assert (said(transcript), transcript.title) == (["hi"], "Greeting")


def test_what_an_editor_puts_before_a_prompt_is_not_the_prompt():
    context = "# Files mentioned by the user:\n\n## kiln.py: kiln.py"
    log = CodexLog().turn(f"{context}\n\n## My request for Codex:\nFire it slower.\n")

    read = read_file(log.write())

    assert (read.title, said(read)) == ("Fire it slower.", ["Fire it slower."])
    assert said(read, "injected") == [context]


def test_a_subagent_that_was_not_spawned_names_its_parent_too():
    log = CodexLog(source={"subagent": "review"}, parent_thread_id="boss").turn("Review it.")

    assert read_file(log.write()).parent_id == "codex:boss"


def test_a_fork_without_its_parent_tells_its_own_turns_by_the_times_in_their_ids():
    earlier, born, later = (f"01900000-000{n}-7000-8000-000000000000" for n in (1, 2, 3))
    log = CodexLog(born, forked_from_id="gone").turn("theirs", turn_id=earlier).usage(40)

    read = read_file(log.turn("ours", turn_id=later).usage(45).write())

    assert (said(read), len(read.entries), read.output_tokens) == (["ours"], 4, 5)


def test_a_fork_whose_history_is_in_a_file_that_is_gone_says_so():
    base = {"thread_id": "gone", "end_ordinal_exclusive": 9}
    skipped = Counter()

    read_file(CodexLog(forked_from_id="gone", history_base=base).turn("ours").write(), skipped)

    assert ["gone" in reason for reason in skipped] == [True]


@pytest.mark.django_db
def test_a_renaming_is_seen_though_the_rollout_is_untouched():
    path = CodexLog().turn("first prompt").write()
    CodexLog("2" * 36).turn("another").write()
    sync()
    names = [{"id": path.stem[-36:], "thread_name": name} for name in ("Old", "New", "")]

    write_lines(path.parents[4] / "session_index.jsonl", names)

    assert (sync().files_read, resolve(path.stem[-36:]).title) == (1, "New")
