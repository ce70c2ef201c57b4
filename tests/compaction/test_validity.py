from dataclasses import replace

import pytest
from hypothesis import given

from compaction import ToolCall, assistant, problems, repair, system, tool_result, user
from tests.support.conversations import conversations, jumbles

CALL = ToolCall("a", "read")
RESULT = tool_result(CALL, "Done.")


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ([system("One"), system("Two"), user("Hi")], "may only come first"),
        ([assistant("Hi")], "does not open with a user"),
        ([user("Hi"), assistant("", CALL), user("Well?")], "has no result"),
        ([user("Hi"), RESULT], "follows no call"),
        ([user("Hi"), assistant(" ")], "is empty"),
        ([user("Hi"), *[assistant("", CALL), RESULT] * 2], "used twice"),
    ],
)
def test_each_problem_is_named_and_repaired(messages, problem):
    (found,) = problems(messages)
    assert problem in found
    assert problems(repair(messages)) == []


@given(jumbles)
def test_a_repair_is_valid_final_and_loses_nothing_said(messages):
    repaired = repair(messages)
    assert problems(repaired) == []
    assert repair(repaired) == repaired
    assert not any(message.replay for message in repaired)
    for said in (m.text for m in messages if m.role != "tool" and m.text.strip()):
        assert any(said in message.text for message in repaired)


@given(conversations())
def test_a_sound_conversation_is_left_as_it_is(messages):
    assert all(old is new for old, new in zip(messages, repair(messages), strict=True))


def test_a_late_result_rejoins_its_call_and_a_missing_one_is_an_error():
    asked = replace(assistant("", CALL, ToolCall("b", "read")), replay='{"signature": "x"}')
    repaired = repair([user("Hi"), asked, user("Hurry"), RESULT])
    assert [message.role for message in repaired] == ["user", "assistant", "tool", "tool", "user"]
    assert repaired[2] is RESULT
    assert (repaired[3].tool_call_id, repaired[3].is_error) == ("b", True)
