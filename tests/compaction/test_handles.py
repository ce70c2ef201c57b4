from compaction import ToolCall, assistant, tool_result
from compaction.handles import HANDLE, handle_of, originals


def test_a_handle_outlives_new_ids_and_respelled_json():
    call = ToolCall("1", "Write", '{"path": "é.py", "content": "x"}')
    copy = ToolCall("other", "write", '{"content":"x","path":"\\u00e9.py"}')
    assert handle_of(call) == handle_of(copy)
    assert handle_of(tool_result(call, "Done.\n")) == handle_of(tool_result(copy, "Done."))
    assert handle_of(tool_result(call, "Done.")) != handle_of(tool_result(call, "Failed."))


def test_a_handle_leads_back_to_its_original():
    call = ToolCall("1", "Read", '{"path": "a.py"}')
    result = tool_result(call, "print(1)")
    found = dict(originals([assistant("", call), result]))
    assert found == {handle_of(call): call, handle_of(result): result}
    assert all(map(HANDLE.fullmatch, found))
