"""Whatever the list and the strategy: what is kept is equal, and the provider accepts the whole."""

import copy
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import ClientModel, Options, compact_sync, problems, strategies
from compaction.conversation import Conversation
from tests.support.native_lists import LISTS, scripts

pytestmark = pytest.mark.parametrize("format", LISTS)

OPTIONS = st.builds(
    Options,
    keep_turns=st.integers(0, 2),
    budget=st.sampled_from([None, 1, 300, 1500, 100_000]),
    checkpoint=st.sampled_from([0, 0, 3, 6]),
    pinned_facts=st.sampled_from([(), ("No nuts.",)]),
)


def awaits_reply(items):
    return bool(items) and items[-1].get("role", "tool") in ("user", "tool", "function")


@given(scripts(), st.sampled_from([strategy.id for strategy in strategies()]), OPTIONS)
@settings(max_examples=40)
def test_compacting(format, script, strategy, options):
    build, check = LISTS[format]
    items = list(build(script))
    before = copy.deepcopy(items)
    check(items)

    def send(messages, max_tokens):
        check(messages)
        return '{"summary": "They talked."}'

    model = ClientModel(send, format)
    result = compact_sync(items, strategy, model=model, options=options)

    assert items == before
    check(result.native)
    assert awaits_reply(result.native) == awaits_reply(items)
    assert result.native[: options.checkpoint][: len(items)] == items[: options.checkpoint]
    remaining = iter(result.native)
    for item, fate in zip(items, result.fates, strict=True):
        # A built-in tool's step is rewritten whole.
        rewritten = "masked" in result.fates and "shell_call" in json.dumps(items)
        if fate == "kept" and not rewritten:
            assert any(item is other for other in remaining)
    assert problems(Conversation.of(result.native, format)) == []


@given(scripts())
@settings(max_examples=15)
def test_with_room_for_everything_the_list_comes_back_as_it_was(format, script):
    items = list(LISTS[format][0](script))
    result = compact_sync(items, "recent", options=Options(budget=10**6))
    assert result.native == items
    assert not any("repaired" in note for note in result.notes)


@given(scripts(), st.randoms())
@settings(max_examples=25)
def test_a_changed_message_never_comes_back_as_it_was(format, script, random):
    def change(message):
        if message.role == "system" or message.pinned or random.random() < 0.5:
            return message
        calls = tuple(replace(c, arguments='{"input":"gone"}') for c in message.tool_calls)
        return replace(message, text="cut", tool_calls=calls, reasoning="")

    def content(message):
        return (message.role, message.text, [call.input for call in message.tool_calls])

    build, check = LISTS[format]
    conversation = Conversation.of(list(build(script)), format)
    changed = [change(message) for message in conversation]

    native = conversation.native(changed)

    check(native)
    assert [*map(content, Conversation.of(native, format))] == [*map(content, changed)]


@given(scripts(), st.data())
@settings(max_examples=25)
def test_a_list_with_an_item_missing_is_mended(format, script, data):
    build, check = LISTS[format]
    items = list(build(script))
    halves = [
        index
        for index, item in enumerate(items)
        if any(word in json.dumps(item) for word in ('"tool', "_output", '"function'))
        and "after" not in item
    ]
    if halves:
        del items[data.draw(st.sampled_from(halves))]
    check(compact_sync(items, "recent", options=Options(budget=10**6), format=format).native)
