import json
from collections import Counter

import pytest

from compaction import ToolCall, assistant, system, tool_result, user
from compaction.formats import anthropic, gemini, openai_chat, openai_responses
from compaction.formats.records import from_json
from explorer.transcripts.beats import context_at
from explorer.transcripts.registry import read_file

CALL = ToolCall("c1", "tide", '{"port":"Oban"}')
SAID = [user("When?"), assistant("Looking.", CALL), tool_result(CALL, "06:12"), assistant("Six.")]
QUESTION = {"role": "user", "content": "When?"}


@pytest.fixture
def read(tmp_path):
    def read(document, name="chat.json", **skipped):
        path, counted = tmp_path / name, Counter()
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        entries = read_file(path, counted).entries
        assert sum(counted.values()) == skipped.get("skipped", 0)
        return context_at(entries)

    return read


@pytest.mark.parametrize(
    "body",
    [
        {"messages": openai_chat.write([system("Be brief."), *SAID])},
        openai_responses.write([system("Be brief."), *SAID]),
        {"instructions": "Be brief.", "input": openai_responses.write(SAID)},
        {"system": [{"type": "text", "text": "Be brief."}], "messages": anthropic.write(SAID)},
        {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "contents": gemini.write(SAID)},
    ],
)
def test_a_request_of_each_vendor(read, body):
    assert read(body) == [system("Be brief."), *SAID]


@pytest.mark.parametrize("name", ["chat.json", "chat.jsonl"])
def test_a_document_may_break_its_lines_anywhere(read, name):
    text = json.dumps({"messages": openai_chat.write(SAID)})
    for mark in ('"messages":', "[", "},"):
        assert read("\n" + text.replace(mark, f"{mark}\n"), name) == SAID


def test_roles_as_other_programs_spell_them(read):
    roles = ["User", "Assistant", "human", "AI", "narrator"]
    found = read([{"role": role, "content": role} for role in roles], skipped=1)
    assert found == [user("User"), assistant("Assistant"), user("human"), assistant("AI")]


def test_a_text_document_is_read_and_any_other_leaves_a_mark(read):
    content = [
        {"type": "document", "source": {"type": "text", "data": "Ebb at noon."}},
        {"type": "document", "source": {"type": "base64", "data": "UERG"}},
        {"type": "file", "file": {"file_id": "f"}},
    ]
    [message] = read([{"role": "user", "content": content}])
    assert message.text == "[document]\nEbb at noon.\n[document]\n[document]"


@pytest.mark.parametrize(
    "reply",
    [
        {"content": None, "refusal": "I cannot."},
        {"content": [{"type": "refusal", "refusal": "I cannot."}]},
        {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]},
    ],
)
def test_a_refusal_is_a_reply(read, reply):
    assert read([QUESTION, {"role": "assistant", **reply}])[1] == assistant("I cannot.")


def test_legacy_function_calls_find_their_results(read):
    call = {"role": "assistant", "content": None, "function_call": {"name": "tide"}}
    results = [{"role": "function", "name": "tide", "content": text} for text in ("6", "7")]
    _, first, six, second, seven = read([QUESTION, call, results[0], call, results[1]])
    assert six == tool_result(first.tool_calls[0], "6")
    assert seven == tool_result(second.tool_calls[0], "7")


def test_advice_stays_in_the_reply_and_what_is_encrypted_does_not(read):
    found = {"type": "web_search_result", "url": "https://a.test", "encrypted_content": "XYZ"}
    content = [
        {"type": "server_tool_use", "id": "s", "name": "advisor", "input": {}},
        {"type": "advisor_tool_result", "content": {"type": "advisor_result", "text": "Wait."}},
        {"type": "web_search_tool_result", "content": [found]},
    ]
    assert read([QUESTION, {"role": "assistant", "content": content}])[1] == assistant(
        "[Called advisor with {}]\n\n[advisor returned]\nWait.\n\n"
        "[web_search returned]\nhttps://a.test"
    )


def test_an_item_that_cannot_be_read_is_counted(read):
    assert read([QUESTION, {"type": "compaction"}, {"role": "user"}, 7], skipped=3) == [
        user("When?")
    ]


@pytest.mark.parametrize("module", [openai_chat, openai_responses, anthropic, gemini])
def test_from_json_keeps_a_vendors_tool_calls(module):
    found = [message for item in module.write(SAID) for message in from_json(item)]
    assert [call for message in found for call in message.tool_calls] == [CALL]
    assert [m.tool_call_id for m in found if m.role == "tool"] == [CALL.id]
