import asyncio
import json
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import Options, Sizer, assistant, compact, problems, user
from compaction.handles import HANDLE, handle_of, originals
from compaction.state.reader import read_state
from tests.support.conversations import FILLER, alternates
from tests.support.work import bash, edit, injected, read, release, step, work


def mask(messages, budget):
    return asyncio.run(compact(messages, "mask-tool-output", options=Options(budget=budget)))


def order_of_loss(messages):
    """The indexes of messages, in the order that a shrinking budget first changes them."""
    order, budget = {}, Sizer().total(messages)
    while (result := mask(messages, budget)).tokens_after <= budget:
        order |= {index: None for index, fate in enumerate(result.fates) if fate != "kept"}
        budget = result.tokens_after - 1
    return list(order)


def test_what_goes_first_and_what_goes_last():
    messages = [
        user("Go."),
        *bash("pytest", FILLER * 8, status=1),  # 1, 2: a failure that stands
        *read("old.py", 8),  # 3, 4
        *read("twice.py", 8),  # 5, 6: superseded
        *edit("a.py"),  # 7, 8
        *read("twice.py", 9),  # 9, 10
        *read("new.py", 8),  # 11, 12
        *read("newest.py", 8),  # 13, 14
        assistant("Done."),
    ]
    order = order_of_loss(messages)
    assert order[:4] == [6, 4, 10, 7]
    assert [index for index in order if index in (2, 8, 12, 14)] == [8, 2, 12, 14]


def test_a_placeholder_says_what_it_stood_for_and_how_to_get_it_back():
    messages = [user("Go."), *bash("ls  -R\nsrc", "x" * 988, status=2), *release()[1:]]
    assert mask(messages, 3000).messages[2].text == (
        "[Removed: Bash ls -R src, 1,000 characters; failed; exit 2;"
        f" recall {handle_of(messages[2])}]"
    )


def test_masked_arguments_are_json_that_still_names_the_files():
    patch = f"*** Begin Patch\n*** Update File: b.py\n+{FILLER * 30}\n*** End Patch"
    commit = f"git commit -m 'Fix tax\n\n{FILLER * 30}' && git push"
    messages = [user("Go."), *edit("a.py"), *step("apply_patch", input=patch), *bash(commit)]
    messages += [*bash("ls"), *bash("pwd"), assistant("Done.")]
    result = mask(messages, 300)
    calls = [json.loads(m.tool_calls[0].arguments) for m in result.messages[1:6:2]]
    assert (calls[0]["file_path"], calls[0]["old_string"]) == ("a.py", "a")
    assert calls[1]["input"].startswith("*** Update File: b.py\n[Removed: ")
    assert "Fix tax" in calls[2]["command"]
    assert "git push" in calls[2]["command"]
    assert [file.path for file in read_state(result.messages).files] == ["a.py", "b.py"]


def test_old_reasoning_and_notices_go_before_whole_calls():
    first, result = read("a.py")
    messages = [user("Go."), replace(first, reasoning="Hm.", replay="{}"), result, assistant("Ok.")]
    messages += [injected(FILLER * 50), user("More."), *read("b.py", 2), *read("c.py", 2)]
    masked = mask(messages, 300).messages
    assert (masked[1].reasoning, masked[1].replay, masked[1].tool_calls) == (
        "",
        "",
        first.tool_calls,
    )
    assert masked[4].text.startswith("[Removed: a notice")
    assert read_state(masked).summaries == ()


def test_a_newest_result_that_cannot_fit_takes_nothing_else_with_it():
    messages = [user("Go."), *read("a.py"), *read("b.py"), *read("huge.py", 900), assistant("Ok.")]
    assert mask(messages, 1000).fates == (*["kept"] * 6, "masked", "kept")


def test_when_the_talk_alone_is_too_much_it_says_so_and_keeps_the_newest():
    messages = release()
    result = mask(messages, 100)
    assert "the talk alone does not fit" in result.notes[0]
    assert messages[-2] in result.messages


@settings(max_examples=60)
@given(work(), st.integers(0, 400))
def test_it_holds_any_budget_that_the_talk_fits(messages, extra):
    talk = [replace(m, tool_calls=()) for m in messages if m.role != "tool" and m.text]
    budget = Sizer().total(talk) + extra
    result = mask(messages, budget)
    assert result.tokens_after <= budget
    assert problems(result.messages) == []
    assert alternates(result.messages)
    assert all(any(said.text in m.text for m in result.messages) for said in talk)
    calls = [call for message in result.messages for call in message.tool_calls]
    assert all(isinstance(json.loads(call.arguments), dict) for call in calls)
    written = "".join([*(m.text for m in result.messages), *(call.arguments for call in calls)])
    assert set(HANDLE.findall(written)) <= set(dict(originals(messages)))
    kept = [any(message is m for m in result.messages) for message in messages]
    assert [fate == "kept" for fate in result.fates] == kept
    assert mask(result.messages, budget).messages == result.messages


def test_calls_that_changed_something_outlast_those_that_only_looked():
    looks = [message for number in range(30) for message in read(f"{number}.py")]
    result = mask([user("Go."), *bash("git push"), *edit("a.py"), *looks, assistant("Ok.")], 900)
    assert "dropped" in result.fates
    assert (result.scorecard.effects.share, result.scorecard.files.share) == (1, 1)
