import pytest

from compaction import (
    Options,
    ToolCall,
    assistant,
    compact,
    handoff,
    lost_literals,
    problems,
    tool_result,
    user,
    with_pinned_facts,
    with_summary,
)
from compaction.edits import summary_of
from tests.support.conversations import agent_session, alternates, chat


@pytest.mark.parametrize("strategy", ["truncate", "recent", "mask-tool-output"])
async def test_a_lost_literal_pinned_back_outlives_the_next_compaction(strategy):
    messages = agent_session()
    baseline = (await compact(messages, strategy)).messages
    assert "load_part_1" in lost_literals(messages, baseline)

    pinned = with_pinned_facts(with_pinned_facts(baseline, ["load_part_1"]), ["load_part_2"] * 2)
    assert len(pinned) == len(baseline) + 2
    assert alternates(pinned)
    assert problems(pinned) == []
    assert with_pinned_facts(pinned, ["load_part_1", " "]) == pinned
    later = (await compact(pinned, "truncate")).messages
    assert {"load_part_1", "load_part_2"}.isdisjoint(lost_literals(messages, later))


async def test_an_edit_changes_the_summary_alone():
    options = Options(keep_turns=1, pinned_facts=("No meat",))
    baseline = (await compact(chat(4), "truncate", options=options)).messages
    edited = with_summary(baseline, "We planned a dinner.")
    assert summary_of(edited) == "We planned a dinner."
    changed = [old.text for old, new in zip(baseline, edited, strict=True) if old is not new]
    assert changed == ["[6 earlier messages removed. Kept: the last 1 turn.]"]
    with pytest.raises(ValueError, match="empty"):
        with_summary(baseline, " ")
    with pytest.raises(ValueError, match="no summary"):
        with_summary(chat(1), "Text")


async def test_a_handoff_fences_tool_traffic_and_leaves_out_filler():
    call = ToolCall("1", "read", '{"path": "a.md"}')
    turn = [user("Read it."), assistant("", call), tool_result(call, "```\ncode\n```")]
    baseline = await compact([*chat(1), *turn], "truncate", options=Options(keep_turns=1))
    assert handoff(baseline.messages).split("\n\n")[2:] == [
        *("## System", "Be brief."),
        *("## Notes", "[2 earlier messages removed. Kept: the last 1 turn.]"),
        *("## User", "Read it."),
        *("## Assistant", "```\n[calls read]\npath: a.md\n```"),
        *("## Result of read", "````\n```\ncode\n```\n````\n"),
    ]
