import pytest

from compaction import Message, Sizer
from compaction.context.messages import INJECTED
from explorer.transcripts.beats import context_at, context_of, find_beats
from explorer.transcripts.registry import read_file
from explorer.transcripts.transcript import Entry
from tests.support.transcripts import ClaudeLog, tool_use


@pytest.fixture
def entries():
    log = ClaudeLog().user("Caveat", isMeta=True).user("fix it")
    log.reply({"type": "thinking", "thinking": "Hm."}, tool_use("a"), tool_use("b", "Bash"))
    log.result("a", "x" * 400).result("b", "failed", is_error=True).reply("Fixed.")
    return read_file(log.compact("It was fixed.").turn("thanks", "Welcome.").write()).entries


def test_a_beat_tells_the_prompt_the_tools_and_the_outcome(entries):
    first, second = find_beats(entries)

    assert (first.number, first.start, first.prompt, first.outcome) == (1, 0, "fix it", "Fixed.")
    assert (first.tools, first.errors, first.reported_tokens) == ({"Read": 1, "Bash": 1}, 1, 903)
    assert (first.compactions, second.compactions) == (0, 1)


def test_a_beats_size_is_that_of_its_context(entries):
    first, second = beats = find_beats(entries)

    for beat in beats:
        assert beat.context_tokens == Sizer().total(context_at(entries, beat.number))
    assert (first.tool_tokens, second.tool_tokens) == (110, 0)


def test_the_context_starts_at_the_last_compaction_unless_it_is_wanted_whole(entries):
    def texts(**choice):
        return [message.text for message in context_at(entries, **choice)]

    assert texts() == ["It was fixed.", "thanks", "Welcome."]
    assert texts(whole=True) == [*texts(beat=1), "thanks", "Welcome."]
    assert not any(message.reasoning for message in context_at(entries, 1))


def test_work_before_any_prompt_is_beat_0():
    log = ClaudeLog().user("Task", isMeta=True).reply("Working.").turn("stop")

    beats = find_beats(read_file(log.write()).entries)

    assert [(beat.number, beat.prompt) for beat in beats] == [(0, "Task"), (1, "stop")]


def test_a_beat_that_is_not_there(entries):
    with pytest.raises(ValueError, match="no beat 3: choose 1 to 2"):
        context_at(entries, 3)


def test_a_sub_agents_task_is_a_request_and_its_tools_instructions_are_not():
    texts = ["Never ask for approval.", "Review the cart."]
    entries = [Entry(Message("user", text, origin=INJECTED), "injected") for text in texts]
    context = context_of([*entries, Entry(Message("assistant", "It is fine."))])
    assert [message.origin for message in context] == [INJECTED, "", ""]


def test_compactions_in_a_row_all_open_the_next_beat():
    log = ClaudeLog().turn("one").compact("First.").compact("Second.").turn("two")
    assert [beat.compactions for beat in find_beats(read_file(log.write()).entries)] == [0, 2]
