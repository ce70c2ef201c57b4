import asyncio
import inspect
import subprocess
import sys

import pytest
from pydantic import BaseModel

from compaction import (
    ClientModel,
    ModelError,
    Options,
    assistant,
    compact,
    compact_sync,
    system,
    user,
)
from compaction.formats.records import from_record, to_record


def chat(turns, start=0):
    for number in range(start, start + turns):
        yield {"role": "user", "content": f"Rename file{number}.py."}
        yield {"role": "assistant", "content": f"Done with {number}. " + "Much detail. " * 150}


@pytest.mark.parametrize(
    ("given", "format", "complaint"),
    [
        ({"messages": []}, None, "list of messages itself"),
        (["hello"], None, "Item 0 is of the type str"),
        ([{"role": "narrator", "content": "x"}], None, "Item 0 has the role 'narrator'"),
        ([{"role": "user", "content": 7}], None, "needs a list as its 'content'"),
        ([*chat(1), {"role": "user", "parts": [{"text": "x"}]}], None, "Item 0 needs a list"),
        ([{"parts": []}], "anthropic", "in the format gemini, not anthropic"),
        ([*chat(1), {"type": "item_reference", "id": "a"}], None, "Item 2 only refers"),
        ([{"role": "tool", "content": [{"type": "tool-result"}]}], None, "own shape"),
        ([*chat(1)], "cohere", "Choose from"),
        ([user("x")], "cohere", "Choose from"),
    ],
)
def test_a_list_that_no_provider_would_take_is_refused_by_item(given, format, complaint):
    with pytest.raises(ValueError, match=complaint):
        compact_sync(given, "ledger", format=format)


def test_message_values_come_back_as_such_or_in_the_format_named():
    messages, roomy = [system("Be."), user("Hi."), assistant("Hello.")], Options(budget=500)
    assert compact_sync(messages, "recent", options=roomy).native == messages
    assert compact_sync(messages, "recent", options=roomy, format="gemini").native == [
        {"role": "user", "parts": [{"text": "Hi."}]},
        {"role": "model", "parts": [{"text": "Hello."}]},
    ]


def test_an_sdk_object_may_have_its_role_by_default():
    class ModelContent(BaseModel):
        parts: list
        role: str = "model"

    items = [{"parts": [{"text": "Hi."}]}, ModelContent(parts=[{"text": "Hello."}])]
    result = compact_sync(items, "recent", options=Options(budget=500))
    assert (result.messages, result.native) == ((user("Hi."), assistant("Hello.")), items)


def test_compacting_again_keeps_the_pins_and_the_first_request():
    items = compact_sync([*chat(6)], "ledger", options=Options(pinned_facts=("No nuts.",))).native
    for start in (6, 12):
        items = compact_sync(
            [*items, *chat(6, start)], "ledger", options=Options(budget=900)
        ).native
    text = "\n".join(item["content"] for item in items)
    assert text.count("No nuts.") == 1
    assert all(f"Rename file{number}.py." in text for number in range(18))


def test_frozen_learnings_stay_frozen():
    model = ClientModel(lambda messages, cap: '{"summary": "Files were renamed."}')
    first = compact_sync([*chat(3)], "learnings", model=model).native
    assert compact_sync([*first, *chat(3, 3)], "learnings", model=model).native[:2] == first


def test_what_only_the_provider_can_read_is_not_taken_for_empty():
    items = [
        {"type": "compaction", "encrypted_content": "eA"},
        {"role": "user", "content": [{"type": "input_video", "id": "v"}]},
        {"type": "image_generation_call", "id": "g", "result": "iVBO"},
    ]
    assert compact_sync(items, "recent", options=Options(budget=5000)).native == items
    assert compact_sync(items, "truncate").native[0] is items[0]


def anthropic_screenshot(key):
    image = {"type": "image", "source": {"type": "base64", "data": "iVBO" * 9000}}
    call = {"type": "tool_use", "id": key, "name": "look", "input": {}}
    result = {"type": "tool_result", "tool_use_id": key, "content": [image]}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def responses_screenshot(key):
    image = {"type": "computer_screenshot", "image_url": "data:," + "iVBO" * 9000}
    call = {"type": "computer_call", "call_id": key, "action": {"type": "screenshot"}}
    return [call, {"type": "computer_call_output", "call_id": key, "output": image}]


@pytest.mark.parametrize("step", [anthropic_screenshot, responses_screenshot])
def test_images_count_towards_the_budget_until_they_are_masked(step):
    items = [{"role": "user", "content": "Book it."}, *(i for n in "abcdefgh" for i in step(n))]

    result = compact_sync(items, "mask-tool-output", options=Options(budget=4000))

    assert result.tokens_before == pytest.approx(8 * 1500, rel=0.05)
    assert 2 * 1500 < result.tokens_after <= 4000
    assert sum("iVBO" in str(item) for item in result.native) == 2


def test_the_built_in_tools_of_responses_are_paired_and_sized():
    text = "word" * 1000
    items = [
        {"role": "user", "content": "Mend it."},
        {"type": "mcp_call", "id": "m", "name": "read", "arguments": "{}", "output": text},
        {"type": "apply_patch_call", "call_id": "p", "operation": {"path": "a.py", "diff": text}},
        {"type": "apply_patch_call_output", "call_id": "p", "status": "completed"},
        {"type": "local_shell_call", "id": "x", "call_id": "s", "action": {"command": ["ls"]}},
        {"type": "local_shell_call_output", "id": "s", "output": text},
    ]
    result = compact_sync(items, "recent", options=Options(budget=9000))

    assert result.native == items
    assert result.tokens_before == pytest.approx(3000, rel=0.05)


def test_a_pin_does_not_part_a_turn_of_results_from_what_else_it_says():
    call, answer = anthropic_screenshot("a")
    answer["content"].append({"type": "text", "text": "Hurry."})
    items = [{"role": "user", "content": "Book it."}, call, answer]
    options = Options(checkpoint=2, budget=9000, pinned_facts=("No nuts.",))
    assert compact_sync(items, "recent", options=options).native[:3] == items


def test_a_list_of_plain_text_reaches_an_anthropic_client_with_its_markers():
    marked = [{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral"}}]
    items, seen = [{"role": "user", "content": marked}, *chat(2)], []
    model = ClientModel(lambda messages, cap: seen.append(messages) or "Short.", "anthropic")
    compact_sync(items, "through-line-warm", model=model)
    assert seen[0][:-1] == items


def test_a_client_that_returns_something_else_is_told_what_to_return():
    model = ClientModel(lambda messages, cap: {"choices": []})
    with pytest.raises(ModelError, match="Return the reply's text"):
        compact_sync([*chat(3)], "through-line-warm", model=model)


def test_the_callers_items_are_never_stored():
    [message, _] = compact_sync([*chat(1)], "recent", options=Options(budget=5000)).messages
    assert to_record(message) == {"role": "user", "text": "Rename file0.py."}
    with pytest.raises(TypeError):
        from_record({"role": "user", "source": "anything"})


async def test_compact_sync_works_inside_a_running_loop_as_in_a_notebook():
    assert asyncio.get_running_loop().is_running()
    assert inspect.signature(compact_sync) == inspect.signature(compact)
    assert compact_sync([*chat(4)], "ledger") == await compact([*chat(4)], "ledger")


def test_the_library_loads_nothing_heavy():
    script = "import sys, compaction; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"asyncio", "django", "httpx", "pydantic", "openai", "anthropic"} & {*loaded}
