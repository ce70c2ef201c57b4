"""Streams read the same wherever the network cuts them, and a malformed one fails clearly."""

import json
from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from compaction.context.model import ReasoningDelta, Request, TextDelta
from explorer.providers import open_model
from explorer.providers.catalog import PROVIDERS
from explorer.providers.client import frames
from explorer.providers.client.frames import Decoder
from explorer.providers.wire import WIRES
from tests.support import fake_protocols
from tests.support.fake_provider import Answer
from tests.support.model_calls import QUESTION, TOOLS, ask, delta, failure_of, sse, texts

SERVERS = {
    "openai": fake_protocols.OpenAI,
    "responses": fake_protocols.Responses,
    "ollama": fake_protocols.Ollama,
    "anthropic": fake_protocols.Anthropic,
    "gemini": fake_protocols.Gemini,
}
words = st.text(st.sampled_from('a \n\r"\\:{}é四🙂\u2028\u2029\x85\x0b\x1e\ufeff'), min_size=1)
cuts = st.lists(st.floats(0, 1), max_size=40)


def pieces(data, fractions):
    edges = sorted({0, len(data), *(int(f * len(data)) for f in fractions)})
    return [data[start:end] for start, end in pairwise(edges)]


def decoded(chunks):
    decoder = Decoder()
    return [value for chunk in chunks for value in decoder.feed(chunk)] + decoder.close()


def new_reader(protocol):
    return WIRES[protocol].reader(open_model("vllm/scripted")._planner.plan(Request(QUESTION)))


@pytest.mark.parametrize("protocol", SERVERS)
@given(st.lists(words, max_size=3), st.lists(words, max_size=4), words, cuts)
def test_a_reply_survives_any_chunk_boundaries(protocol, thoughts, said, argument, fractions):
    server, counts = SERVERS[protocol](), fake_protocols.Counts(90, 60, 12, 0)
    stream = server.start(counts)
    stream += b"".join(map(server.reasoning, thoughts)) + b"".join(map(server.text, said))
    stream += server.tool_call(0, "calculator", {"expression": argument})
    stream += server.end(counts, Answer())
    reader = new_reader(protocol)
    for value in decoded(pieces(stream, fractions)):
        if value is not frames.DONE:
            reader.read(value)
    message = reader.message()
    assert (message.reasoning, message.text) == ("".join(thoughts), "".join(said))
    assert [call.input for call in message.tool_calls] == [{"expression": argument}]
    assert (reader.usage.prompt, reader.usage.cached, reader.usage.output) == (90, 60, 12)


@given(st.lists(words, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_events_may_span_lines_with_any_line_ending(values, newline, spread):
    documents = [json.dumps({"v": v}, ensure_ascii=False, indent=spread or None) for v in values]
    events = ["".join(f"data: {line}\n" for line in d.split("\n")) + "\n" for d in documents]
    stream = ("\ufeff: hello\n" + "".join(events)).replace("\n", newline).encode()
    byte_by_byte = [stream[i : i + 1] for i in range(len(stream))]
    assert decoded(byte_by_byte) == decoded([stream]) == [{"v": v} for v in values]


@given(words, words, cuts)
def test_think_tags_are_found_wherever_they_are_split(thought, answer, fractions):
    assume(answer.strip())
    reader = new_reader("openai")
    for piece in pieces(f"\n<think>{thought}</ <</think>\n{answer}<think>", fractions):
        reader.read(delta(content=piece))
    message = reader.message()
    assert (message.reasoning, message.text) == (f"{thought}</ <", f"{answer.lstrip()}<think>")


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(frames, "MAX_EVENT_BYTES", 100)
    with pytest.raises(ValueError, match="one event is over"):
        decoded([b"data: " + b"x" * 60] * 2)


@pytest.mark.parametrize(
    "raw",
    [b"data: {broken\n\n", b"data: 7\n\n", b'data: {"choices": [{"delta": {"content": 7}}]}\n\n'],
)
async def test_a_malformed_event_is_a_clear_error(provider, raw):
    provider.queue(Answer(raw=[raw, *sse(delta("stop", content="rest")).raw]))
    assert "its protocol forbids" in str(await failure_of("vllm/scripted"))


async def test_a_server_that_ignores_stream_still_answers(provider):
    whole = {"choices": [{"message": {"content": "All at once."}, "finish_reason": "stop"}]}
    provider.queue(Answer(raw=[json.dumps(whole, indent=2).encode()]))
    assert (await ask("vllm/scripted")).message.text == "All at once."


async def test_broken_characters_do_not_lose_the_answer(provider):
    event = b'data: {"choices":[{"delta":{"content":"a\xff\\ud83db"},"finish_reason":"stop"}]}\n\n'
    provider.queue(Answer(raw=[event]))
    assert (await ask("vllm/scripted")).message.text == "a\ufffd\ufffdb"


async def test_calls_that_all_have_index_zero_stay_apart(provider):
    calls = ({"index": 0, "id": id, "function": {"name": "f", "arguments": "{}"}} for id in "ab")
    provider.queue(sse(*(delta(tool_calls=[call]) for call in calls), delta("tool_calls")))
    assert [call.id for call in (await ask("vllm/scripted")).message.tool_calls] == ["a", "b"]


async def test_half_a_call_is_dropped_when_the_cap_cuts_it(provider):
    provider.queue(Answer("Let me see.", tool_calls=[("calculator", '{"expr')], cut_off=True))
    reply = await ask("vllm/scripted")
    assert (reply.cut_off, reply.message.tool_calls) == (True, ())


async def test_a_server_that_lingers_after_the_end_does_not_hold_the_reply(provider):
    provider.queue(Answer(raw=sse(delta("stop", content="Hi"), "[DONE]").raw, stall=True))
    assert (await ask("vllm/scripted")).message.text == "Hi"


def split_emoji(protocol, pieces):
    """A stream in which ⟦ and ⟧ stand for the two halves of 🙂, as JavaScript escapes them."""
    server = SERVERS[protocol]()
    whole_calls = protocol in ("ollama", "gemini")
    stream = server.start(None) + b"".join(map(server.reasoning, pieces))
    stream += b"".join(map(server.text, pieces))
    stream += server.tool_call(0, "f", {"e": "⟦⟧abcd"} if whole_calls else '{"e":"⟦⟧abcd"}')
    stream += server.end(None, Answer())
    return Answer(raw=[stream.decode().replace("⟦", r"\ud83d").replace("⟧", r"\ude42").encode()])


async def test_an_emoji_split_between_two_events_is_joined(any_model, provider):
    protocol = PROVIDERS[any_model.ref.provider].protocol
    provider.queue(split_emoji(protocol, ["a⟦", "⟧b⟦"]))
    events = []
    message = (await ask(any_model, events=events, tools=TOOLS)).message
    assert texts(events, TextDelta) == texts(events, ReasoningDelta) == ["a", "🙂b", "\ufffd"]
    assert message.text == message.reasoning == "a🙂b\ufffd"
    assert "🙂abcd" in message.tool_calls[0].arguments


async def test_a_split_emoji_does_not_cost_anthropic_its_signed_thinking(provider):
    provider.queue(split_emoji("anthropic", ["⟦", "⟧"]))
    answer = (await ask("anthropic/scripted")).message
    await ask("anthropic/scripted", [*QUESTION, answer], tools=TOOLS)
    thought, said, _ = provider.requests[1]["messages"][1]["content"]
    assert (thought["thinking"], said["text"]) == ("🙂", "🙂")
