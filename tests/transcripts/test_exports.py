import html
import json
import zipfile
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction.context.json_text import decode
from explorer.common import limits
from explorer.explorations.sync.rows import rows_of
from explorer.transcripts.base import files
from explorer.transcripts.base.arrays import items_of
from explorer.transcripts.base.files import Reading, TranscriptError
from explorer.transcripts.exports.branches import CUT_OFF
from explorer.transcripts.registry import SOURCES, detect, files_in, read_file, read_sessions
from tests.support.exports import chatgpt, node, zipped
from tests.transcripts.test_damaged_files import with_one_value_replaced


def from_chatgpt():
    chat = chatgpt("a", "Sum it")
    chat["mapping"] |= {
        "hidden": node("1", "user", "Me", metadata={"is_visually_hidden_from_conversation": True}),
        "call": node("hidden", "assistant", "2+2", recipient="add"),
        "result": node("call", "tool", "4"),
        "live": node("result", "assistant", "Four.\ue200cite\ue202turn0\ue201"),
        "newer": node("1", "assistant", "Five.", create_time=2e9),
    }
    return chat | {"current_node": "live"}


def from_claude():
    def turn(key, parent, sender, *content):
        ids = {"uuid": key, "parent_message_uuid": parent}
        return ids | {"sender": sender, "content": content, "created_at": f"2026-01-0{key}"}

    call = {"type": "tool_use", "id": None, "name": "add", "input": {}}
    result = {"type": "tool_result", "tool_use_id": None, "content": "4"}
    turns = [
        turn("1", None, "human") | {"text": "Sum it"},
        turn("3", "1", "assistant", call, result, {"type": "text", "text": "Four."}),
        turn("2", "1", "assistant", {"type": "text", "text": "Five."}),
    ]
    return {"uuid": "a", "chat_messages": turns}


def from_open_webui():
    text = (
        '<details type="reasoning">\n<summary>Hm</summary>\n&gt; Easy.\n</details>\n'
        f'<details type="tool_calls" id="c" name="add" result="{html.escape(json.dumps("4"))}">'
        "\n<summary>Done</summary>\n</details>\nFour."
    )
    nodes = {
        "u": {"role": "user", "content": "Sum it"},
        "a": {"parentId": "u", "role": "assistant", "content": text, "usage": {"eval_count": 5}},
        "b": {"parentId": "u", "role": "assistant", "content": "Five.", "info": {"eval_count": 2}},
    }
    return {"id": "a", "chat": {"history": {"messages": nodes, "currentId": "a"}}}


def from_sharegpt():
    turns = {"human": "Sum it", "function_call": '{"name": "add"}', "observation": "4"}
    said = (turns | {"gpt": "Four."}).items()
    return {"conversations": [{"from": speaker, "value": text} for speaker, text in said]}


def from_fine_tuning():
    return {
        "messages": [
            {"role": "user", "content": "Sum it"},
            {"role": "assistant", "function_call": {"name": "add", "arguments": "{}"}},
            {"role": "function", "name": "add", "content": "4"},
            {"role": "assistant", "content": "Four."},
        ]
    }


def from_lm_studio():
    def reply(text, tokens):
        step = {"type": "contentBlock", "content": [{"type": "text", "text": text}]}
        stats = {"genInfo": {"stats": {"predictedTokensCount": tokens}}}
        return {"role": "assistant", "steps": [step | stats, step | {"type": "novel"}]}

    asked = {"role": "user", "content": [{"type": "text", "text": "Sum it"}, {"type": "novel"}]}
    answered = {"versions": [reply("Four.", 5), reply("Five.", 2)], "currentlySelected": 0}
    return {"createdAt": 1_770_000_000_000, "messages": [{"versions": [asked]}, answered]}


def from_lm_studio_with_a_tool():
    def block(part, tokens=None, **fields):
        loaded = {"fields": [{"key": "llm.load.contextLength", "value": 4096}]}
        stats = {"promptTokensCount": tokens, "predictedTokensCount": 1}
        fields |= {"genInfo": {"stats": stats, "loadModelConfig": loaded}} if tokens else {}
        step = {"type": "contentBlock", "stepIdentifier": "1770000060000-0.5", "content": [part]}
        return step | fields

    result = {"type": "toolCallResult", "callId": 71, "content": '[{"type":"text","text":"4"}]'}
    steps = [
        block({"type": "toolCallRequest", "callId": 71, "name": "add", "parameters": {}}, 20),
        {"type": "toolStatus", "callId": 71},
        block(result, roleOverride="tool"),
        block({"type": "text", "text": "\n\nFour."}, 30),
    ]
    asked = {"role": "user", "content": [{"type": "text", "text": "Sum it"}]}
    messages = [{"versions": [each]} for each in (asked, {"role": "assistant", "steps": steps})]
    return {"createdAt": 1_770_000_000_000, "messages": messages}


WITH_A_CALL = {
    "lm-studio": from_lm_studio_with_a_tool(),
    "chatgpt": from_chatgpt(),
    "claude-ai": from_claude(),
    "open-webui": from_open_webui(),
    "sharegpt": from_sharegpt(),
    "fine-tuning": from_fine_tuning(),
}


@pytest.fixture
def save(tmp_path):
    def write(value, name="conversations.json"):
        (path := tmp_path / name).write_bytes(
            value if isinstance(value, bytes) else json.dumps(value).encode()
        )
        return path

    return write


def read_all(path):
    return list(read_sessions(Reading(path), detect(path)))


def texts(transcript):
    return [entry.message.text for entry in transcript.entries]


@pytest.mark.parametrize("source", WITH_A_CALL)
def test_each_conversation_is_a_session_on_the_branch_last_seen(save, source):
    first, second = read_all(save([WITH_A_CALL[source]] * 2))

    assert (first.source, texts(first)) == (source, ["Sum it", "", "4", "Four."])
    assert (first.entries[2].message.tool_name, first.tool_calls) == ("add", 1)
    assert first.id != second.id


def test_tokens_count_on_all_branches_and_an_unknown_part_is_noted(save):
    studio = read_file(save(from_lm_studio()), skipped := Counter())

    assert (texts(studio), skipped) == (["Sum it", "Four."], {files.UNKNOWN_TYPE: 2})
    assert studio.output_tokens == read_file(save([from_open_webui()])).output_tokens == 7


def test_lm_studio_gives_each_step_its_call_its_time_and_its_window(save):
    studio = read_file(save(from_lm_studio_with_a_tool()))

    assert [(c.position, c.prompt, c.window) for c in studio.calls] == [
        (1, 20, 4096),
        (3, 30, 4096),
    ]
    assert studio.calls[0].at == studio.updated_at == studio.started_at + timedelta(minutes=1)


def test_the_thinking_of_chatgpts_older_models_is_no_tool_result(save):
    chat = chatgpt("a", "Sum it")
    chat["mapping"] |= {
        "thought": node("1", "tool", "Adding up", author={"role": "tool", "name": "a8km123"}),
        "live": node("thought", "assistant", "Four."),
    }
    _, reply = read_file(save([chat | {"current_node": "live"}])).entries

    assert (reply.message.text, reply.message.reasoning) == ("Four.", "Adding up")


def test_a_preference_set_ends_with_the_chosen_answer(save):
    answers = {key: {"from": "gpt", "value": key} for key in ("chosen", "rejected")}
    pair = {"conversations": [{"from": "human", "value": "Sum it"}], **answers}

    assert texts(read_file(save([pair]))) == ["Sum it", "chosen"]


@pytest.mark.parametrize("odd", [None, -1e300, [{"a": {}}]], ids=str)
def test_any_field_may_have_the_wrong_type(save, odd):
    for source, whole in [*WITH_A_CALL.items(), ("lm-studio", from_lm_studio())]:
        path = save(list(with_one_value_replaced(json.loads(json.dumps(whole)), odd)))
        assert [rows_of(each, path) for each in read_sessions(Reading(path), SOURCES[source])]


def test_an_unknown_block_is_counted_only_if_it_says_something(save):
    for block, lost in (({"type": "budget"}, 0), ({"type": "aside", "text": "Psst."}, 1)):
        chat = from_claude()
        chat["chat_messages"][1]["content"] += (block,)
        read_file(save([chat]), skipped := Counter())
        assert skipped.total() == lost


def test_messages_above_a_missing_one_are_counted(save):
    chat = chatgpt("a", "one", "oak", "two", "elm")
    del chat["mapping"]["2"]

    assert texts(read_file(save([chat]), skipped := Counter())) == ["two", "elm"]
    assert skipped == {CUT_OFF: 2}


def test_one_of_several_is_chosen_by_number_or_id(save):
    parts = {f"conversations-00{n}.json": [chatgpt(f"abcdefg{n}", f"Ask {n}")] for n in (1, 2)}
    path = save(zipped(parts | {"user.json": {}}), "export.zip")

    with pytest.raises(TranscriptError, match=r"(?s)holds 2 sessions.*#2 .*Ask 2.*zip#1"):
        read_file(path)
    with pytest.raises(TranscriptError, match="none is #3"):
        read_file(f"{path}#3")
    assert read_file(f"{path}#2").title == read_file(f"{path}#abcdefg2").title == "Ask 2"


def test_the_other_files_of_an_unpacked_export_are_passed_over(save):
    save({}, "user.json")
    path = save([])

    assert list(files_in(path.parent)) == [path]


def test_a_zip_is_refused_by_its_stated_size_or_its_method(save, monkeypatch):
    export = {"conversations.json": [chatgpt("a", "x" * 2 * limits.MIB)]}
    monkeypatch.setattr(limits, "UNZIPPED_BYTES", limits.MIB)

    with pytest.raises(TranscriptError, match="unpacks to 3 MiB, and the limit is 1 MiB"):
        read_file(save(zipped(export)))
    with pytest.raises(TranscriptError, match="other than Deflate"):
        read_file(save(zipped({"conversations.json": []}, zipfile.ZIP_BZIP2)))


@pytest.mark.parametrize(
    ("content", "seems"),
    [
        (b'[{"sku": 1, "price": 2}]', "JSON with the keys sku, price"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"<!doctype html>", "HTML"),
        (b"Dear diary,\n", "plain text"),
        (zipped({"photo.json": 1}), "a zip of photo.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unknown_file_is_described_and_the_formats_are_listed(save, content, seems):
    with pytest.raises(TranscriptError, match=f"seems to be {seems}.*can be read: ChatGPT, "):
        read_file(save(content))


_TEXT = st.lists(
    st.sampled_from(["a", '"', "\\", "ud83d", "é", "😀", "\ud83d", "\ude00"]), max_size=5
).map("".join)
_VALUES = st.recursive(
    _TEXT | st.integers(-(2**62), 2**62) | st.floats(-1e9, 1e9) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(_VALUES, max_size=3), st.integers(1, 9))
def test_a_stream_reads_as_the_whole_does_however_it_is_cut(values, size):
    text = json.dumps(values)
    pieces = (text[start : start + size] for start in range(0, len(text), size))

    assert list(items_of(lambda: next(pieces, ""), 10**6)) == decode(text)


@pytest.mark.parametrize(
    ("ending", "fault"),
    [(', {"mapping', "cut short"), ("," + "[" * 300, "nested deeper"), (" oops]", "not JSON")],
    ids=["cut", "deep", "damaged"],
)
def test_a_damaged_stream_gives_what_is_whole_and_says_where_it_broke(
    save, monkeypatch, ending, fault
):
    monkeypatch.setattr(files, "_HELD_BYTES", 10)
    path = save(f"[{json.dumps(chatgpt('a', 'one'))}{ending}".encode())
    sessions = read_sessions(Reading(path), detect(path))

    assert next(sessions).title == "one"
    with pytest.raises(TranscriptError, match=f"{fault}.* after 1 whole"):
        next(sessions)
