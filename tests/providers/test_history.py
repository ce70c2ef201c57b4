"""Any history, however foreign, becomes a valid request, and a question only extends it."""

import json
import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from compaction.context.messages import Message, ToolCall, assistant, user
from compaction.context.model import Request
from explorer.providers import open_model
from explorer.providers.wire.history import tidy
from tests.support.model_calls import TOOLS

ids = st.sampled_from(["a", "b", "", "call|odd id", "x" * 90])
names = st.sampled_from(["calculator", "mcp.server:tool", "", "9", "n" * 90])
text = st.sampled_from(["", " ", "one", "two"])
calls = st.builds(ToolCall, ids, names, st.sampled_from(["{}", '{"a": 1}', "", "[1]", "{bad"]))
replays = st.sampled_from(["", "not json", "[]", '{"by": "other/model", "blocks": [{"x": 1}]}'])
histories = st.lists(
    st.builds(Message, st.sampled_from(["system", "user"]), text)
    | st.builds(
        Message, st.just("assistant"), text, st.lists(calls, max_size=3).map(tuple), replay=replays
    )
    | st.builds(Message, st.just("tool"), text, tool_call_id=ids, tool_name=names),
    max_size=10,
)


@given(histories, st.booleans())
def test_a_tidy_history_is_valid(messages, tools):
    tidied = tidy([*messages, user("Next?")], tools=tools).messages
    assert tidied[0].role == "user"
    follows = {"user": {"assistant"}, "assistant": {"user", "tool"}, "tool": {"tool", "assistant"}}
    assert all(after.role in follows[before.role] for before, after in pairwise(tidied))
    assert all(message.text.strip() or message.tool_calls for message in tidied)

    made = [call for message in tidied for call in message.tool_calls]
    assert tools or not made
    assert len({call.id for call in made}) == len(made) == sum(m.role == "tool" for m in tidied)
    for index, message in enumerate(tidied):
        for offset, call in enumerate(message.tool_calls, 1):
            assert tidied[index + offset].tool_call_id == call.id
            assert re.fullmatch(r"[\w-]{1,40} [A-Za-z_][\w-]{0,63}", f"{call.id} {call.name}")
            assert isinstance(json.loads(call.arguments), dict)


@given(histories, st.booleans())
def test_a_probe_extends_the_answers_request(messages, tools):
    asked = [*messages, user("Next?")]
    before = tidy(asked, tools=tools).messages
    probe = tidy([*asked, assistant("Yes."), user("Title?")], tools=tools, reusable=len(asked) + 1)
    assert probe.messages == [*before, assistant("Yes."), user("Title?")]
    assert probe.marked == len(before)


@given(histories, st.booleans())
def test_native_protocols_alternate_and_have_no_empty_turn(messages, tools):
    request = Request((*messages, user("Next?")), TOOLS if tools else ())
    for name, turns, parts in (
        ("anthropic", "messages", "content"),
        ("google", "contents", "parts"),
    ):
        sent = open_model(f"{name}/scripted").body(request)[turns]
        assert all(before["role"] != after["role"] for before, after in pairwise(sent))
        assert all(turn[parts] for turn in sent)
        assert '"x"' not in json.dumps(sent)
