import pytest

from compaction.context.sizes import Sizer
from compaction.context.validity import problems, repair
from compaction.formats.plain_text import transcript
from explorer.common.errors import Refusal
from explorer.explorations.own_compactions import compare
from explorer.explorations.seeds import Room, seed_at, seed_of
from explorer.explorations.sync.syncer import sync_file
from explorer.transcripts.registry import read_file
from tests.support.transcripts import ClaudeLog, tool_use

pytestmark = pytest.mark.django_db


def stored(log):
    return sync_file(log.write())[0]


def long_log(name="long"):
    log = ClaudeLog(name)
    for number in range(20):
        log.user(f"check port {8000 + number}").reply(tool_use(f"c{number}", file_path="a.py"))
        log.result(f"c{number}", "some output\n" * 200).reply("It is open.")
    return log


def test_a_seed_is_the_context_as_that_beat_left_it():
    log = ClaudeLog().turn("first").compact("A summary.").turn("second").turn("third")
    second = stored(log).beat_rows.get(number=2)

    assert [m.text for m in seed_at(second, None).messages] == ["A summary.", "second", "Done."]
    whole = seed_at(second, None, whole=True).messages
    assert [m.text for m in whole] == ["first", "Done.", "second", "Done."]


def test_a_call_without_a_result_is_mended():
    beat = stored(ClaudeLog().user("go").reply(tool_use("a"))).beat_rows.get()
    messages = seed_at(beat, None).messages
    assert [m.role for m in messages] == ["user", "assistant", "tool"]
    assert problems(messages) == []


def test_a_seed_shrinks_only_if_it_does_not_fit():
    beat = stored(long_log()).beat_rows.last()
    assert seed_at(beat, Room.in_window(32_000)).shrunk_from is None

    seed = seed_at(beat, Room.in_window(4000))

    assert seed.shrunk_from == beat.beat.context_tokens
    assert Sizer().total(seed.messages) <= 2000
    assert "8003" in transcript(seed.messages)


def test_the_long_members_of_an_exploration_give_way():
    short = stored(ClaudeLog("short").turn("a brief question", "A brief answer."))
    sessions = [short, stored(long_log("one")), stored(long_log("two"))]

    messages = repair(seed_of(sessions, Room(2000, 2000)).messages)

    assert 1000 < Sizer().total(messages) <= 2000
    assert "A brief answer." in transcript(messages)
    assert "[Session 3 of 3, in Claude Code" in transcript(messages)
    with pytest.raises(Refusal, match="do not fit"):
        seed_of(sessions, Room(300, 300))


def test_a_tools_summary_is_compared_with_a_ledger_of_its_size():
    summary = "Ports 8000 and 8001 were checked. " + "All went well. " * 40
    *before, compaction = read_file(long_log().compact(summary).write()).entries

    comparison = compare(before, compaction)

    assert comparison.ours.tokens <= comparison.theirs.tokens
    assert ("number", 20, 18, 0) in comparison.by_kind
    assert "8007" in comparison.theirs.lost.keys() - comparison.ours.lost.keys()
    assert "8000" not in comparison.theirs.lost
    assert compare([], compaction) is None
