"""Conversations for tests: a few fixed ones, and Hypothesis strategies for the rest."""

import json
from dataclasses import replace

from hypothesis import strategies as st

from compaction import Message, ToolCall, assistant, system, tool_result, user

FILLER = "and then we talked it over at some length without saying very much "


def chat(turns, start=0):
    messages = [] if start else [system("Be brief.")]
    for turn in range(start, start + turns):
        messages += [user(f"Question {turn}: {FILLER}"), assistant(f"Answer {turn}: {FILLER * 3}")]
    return messages


def agent_session(steps=12):
    """One request, then many tool calls with long results."""
    messages = [system("Be brief."), user("Fix the checkout for Maria Lopez on port 8443.")]
    for step in range(steps):
        call = ToolCall(f"call-{step}", "read", json.dumps({"path": f"shop/part_{step}.py"}))
        output = f"def load_part_{step}(): pass\n{FILLER * 20}"
        messages += [assistant("", call), tool_result(call, output)]
    return [*messages, assistant("It is fixed.")]


_PIECES = st.sampled_from(
    ["user_id", "src/app.py", "8443", "数据库已迁移", "Привет, Иван", "مرحبا", "🙂", FILLER * 2]
)
texts = (
    st.lists(_PIECES | st.text(max_size=12), min_size=1, max_size=6).map(" ".join).filter(str.strip)
)


@st.composite
def conversations(draw):
    """Valid and alternating, ending in an answer; some messages are pinned."""
    messages = [system(draw(texts))] if draw(st.booleans()) else []
    for _ in range(draw(st.integers(1, 6))):
        messages.append(user(draw(texts)))
        for width in draw(st.lists(st.integers(1, 2), max_size=2)):
            arguments = json.dumps({"q": draw(texts)})
            calls = [ToolCall(f"c{len(messages)}-{n}", "find", arguments) for n in range(width)]
            messages += [assistant("", *calls), *(tool_result(call, draw(texts)) for call in calls)]
        messages.append(assistant(draw(texts)))
    pins = draw(st.sets(st.integers(0, len(messages) - 1), max_size=2))
    return [replace(m, pinned=True) if i in pins else m for i, m in enumerate(messages)]


_ids = st.sampled_from(["a", "b", ""])
_any_text = texts | st.sampled_from(["", " \n"])
jumbles = st.lists(
    st.builds(Message, st.sampled_from(["system", "user"]), _any_text)
    | st.builds(
        Message,
        st.just("assistant"),
        _any_text,
        st.lists(st.builds(ToolCall, _ids, st.just("find")), max_size=2).map(tuple),
        replay=st.sampled_from(["", "{}"]),
    )
    | st.builds(Message, st.just("tool"), _any_text, tool_call_id=_ids),
    max_size=10,
)
"""Messages in any order, as a damaged transcript might hold them."""


def alternates(messages):
    """The user (or a tool) and the assistant take turns, and a question could come next."""
    roles = [message.role for message in messages if message.role != "system"]
    follows = {"user": {"assistant"}, "assistant": {"user", "tool"}, "tool": {"tool", "assistant"}}
    return all(
        b in follows[a] for a, b in zip(["assistant", *roles], [*roles, "user"], strict=True)
    )
