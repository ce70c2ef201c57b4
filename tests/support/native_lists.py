"""Conversations as agents hold them, and each provider's rules for accepting one.

Both are written from the providers' references, without the code under test.
"""

import itertools
import json
from dataclasses import dataclass

from hypothesis import strategies as st

MARK = {"cache_control": {"type": "ephemeral"}}
PICTURE = "data:image/png;base64,iVBORw0KGgo="


@dataclass
class Step:
    """One reply. Every text is unique, so an item can be traced."""

    text: str
    calls: list
    """Of (id, arguments, output)."""
    thinks: bool
    odd: bool
    """It takes the format's less usual form."""


@st.composite
def scripts(draw):
    """Turns, as (question, is_rich, steps). The last may await its reply."""
    numbers = itertools.count()

    def text(sizes=(1, 5, 150)):
        return f"w{next(numbers)} src/é{next(numbers)}.py " + "lorem " * draw(
            st.sampled_from(sizes)
        )

    def step(calls):
        made = [(f"id{next(numbers)}", {"body": text()}, text((1, 400))) for _ in range(calls)]
        said = text() if not calls or draw(st.booleans()) else ""
        return Step(said, made, draw(st.booleans()), draw(st.booleans()))

    turns = []
    for _ in range(draw(st.integers(1, 4))):
        steps = [step(calls) for calls in draw(st.lists(st.integers(1, 3), max_size=3))]
        turns.append((text(), draw(st.booleans()), [*steps, step(0)]))
    if draw(st.booleans()):
        turns[-1][2].pop()
    return turns


def openai_chat(script):
    yield {"role": "system", "content": "Be brief."}
    yield {"role": "developer", "content": [{"type": "text", "text": "Use SI.", **MARK}]}
    for number, (question, rich, steps) in enumerate(script):
        if rich and number:
            yield {"role": "developer", "content": f"It is day {number}."}
        picture = {"type": "image_url", "image_url": {"url": PICTURE}}
        content = [{"type": "text", "text": question}, picture] if rich else question
        yield {"role": "user", "content": content, "name": "ann"}
        for step in steps:
            reply = {"role": "assistant", "content": step.text or None, "refusal": None}
            reply |= {"reasoning_content": "Hm."} if step.thinks else {}
            functions = [{"name": "run", "arguments": json.dumps(c[1])} for c in step.calls]
            if step.odd and len(step.calls) == 1:
                yield reply | {"function_call": functions[0]}
                yield {"role": "function", "name": "run", "content": step.calls[0][2]}
                continue
            calls = [
                {"id": call[0], "type": "function", "function": function, "extra_content": {}}
                for call, function in zip(step.calls, functions, strict=True)
            ]
            yield reply | ({"tool_calls": calls} if calls else {})
            for call_id, _, output in step.calls:
                yield {"role": "tool", "tool_call_id": call_id, "content": output, "x": [1]}


def openai_responses(script):
    yield {"role": "developer", "content": "Be brief."}
    ids = (f"item{number}" for number in itertools.count())
    for question, rich, steps in script:
        picture = {"type": "input_image", "image_url": PICTURE}
        content = [{"type": "input_text", "text": question}, picture] if rich else question
        yield {"type": "message", "role": "user", "content": content}
        for step in steps:
            thought = next(ids) if step.thinks else None
            if thought:
                yield {"type": "reasoning", "id": thought, "summary": [], "encrypted_content": "eA"}
            if rich:
                yield {"type": "web_search_call", "id": next(ids), "after": thought}
            if step.text:
                said = [{"type": "output_text", "text": step.text, "annotations": []}]
                reply = {"type": "message", "role": "assistant", "content": said}
                yield reply | {"id": next(ids), "after": thought}
            kind = ("shell_call" if rich else "custom_tool_call") if step.odd else "function_call"
            for call_id, given, _ in step.calls:
                call = {"type": kind, "id": next(ids), "call_id": call_id, "after": thought}
                yield (
                    call
                    | {
                        "function_call": {"name": "run", "arguments": json.dumps(given)},
                        "custom_tool_call": {"name": "patch", "input": given["body"]},
                        "shell_call": {"action": {"commands": [given["body"]]}},
                    }[kind]
                )
            for call_id, _, output in step.calls:
                if rich and step.thinks:
                    yield {"role": "developer", "content": f"{call_id} was approved."}
                output = [{"stdout": output}] if kind == "shell_call" else output
                yield {"type": f"{kind}_output", "call_id": call_id, "output": output}


def anthropic(script):
    for question, rich, steps in script:
        picture = {"type": "image", "source": {"type": "url", "url": "https://a.test/b.png"}}
        content = [picture, {"type": "text", "text": question, **MARK}] if rich else question
        yield {"role": "user", "content": content}
        for step in steps:
            thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
            blocks = [thought, {"type": "redacted_thinking", "data": "eA"}] * step.thinks
            blocks += [{"type": "text", "text": step.text, "citations": None}] * bool(step.text)
            blocks += [
                {"type": "tool_use", "id": call_id, "name": "run", "input": given}
                for call_id, given, _ in step.calls
            ]
            yield {"role": "assistant", "content": blocks}
            results = [
                {"type": "tool_result", "tool_use_id": call_id, "content": output, **MARK}
                for call_id, _, output in step.calls
            ]
            if results:
                aside = [{"type": "text", "text": f"After {step.calls[0][0]}."}] * step.odd
                yield {"role": "user", "content": results + aside}


def gemini(script):
    for question, rich, steps in script:
        picture = {"inlineData": {"mimeType": "image/png", "data": "iVBO"}}
        yield {"role": "user", "parts": [{"text": question}, *[picture] * rich]}
        for step in steps:
            call, response = ("functionCall", "functionResponse")
            if step.odd and rich:
                call, response = ("function_call", "function_response")
            calls, results = [], []
            for call_id, given, output in step.calls:
                named = {"name": "run"} | ({} if step.odd else {"id": call_id})
                signed = {} if calls else {"thoughtSignature": "c2ln"}
                calls.append({call: named | {"args": given}} | signed)
                results.append({response: named | {"response": {"result": output}}})
            parts = [{"text": "Hm.", "thought": True}] * step.thinks
            yield {
                "role": "model",
                "parts": parts + [{"text": step.text}] * bool(step.text) + calls,
            }
            if results:
                yield {"role": "user", "parts": results}


def check_openai_chat(items):
    waiting, legacy = [], None
    for item in items:
        if item["role"] == "tool":
            waiting.remove(item["tool_call_id"])
            continue
        assert not waiting
        assert (item["name"] if item["role"] == "function" else None) == legacy
        waiting = [call["id"] for call in item.get("tool_calls", ())]
        legacy = item.get("function_call", {}).get("name")
        assert item["content"] or waiting or legacy
    assert not waiting and not legacy


def check_openai_responses(items):
    waiting, thought = {}, None
    for item, following in itertools.pairwise([*items, {}]):
        kind = item.get("type", "message")
        if kind == "reasoning":
            thought = item["id"]
            assert following["after"] == thought and following["id"]
        elif item.get("id") and item["after"]:
            assert item["after"] == thought
        if kind.endswith("_output"):
            assert f"{waiting.pop(item['call_id'])}_output" == kind
            assert isinstance(item["output"], list if kind == "shell_call_output" else str)
        elif "call_id" in item:
            waiting[item["call_id"]] = kind
        elif kind == "message":
            assert not waiting or item["role"] != "user"
            wanted = "output_" if item["role"] == "assistant" else "input_"
            parts = item["content"] if isinstance(item["content"], list) else []
            assert item["content"] and all(part["type"].startswith(wanted) for part in parts)
    assert not waiting


def check_anthropic(turns):
    assert turns[0]["role"] == "user"
    waiting = []
    for turn in turns:
        assert turn.keys() == {"role", "content"} and turn["role"] in ("user", "assistant")
        content = turn["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        assert blocks and all(b["text"].strip() for b in blocks if b["type"] == "text")
        assert sorted(b["tool_use_id"] for b in blocks[: len(waiting)]) == sorted(waiting)
        assert all(b["type"] != "tool_result" for b in blocks[len(waiting) :])
        assert all(b["signature"] for b in blocks if b["type"] == "thinking")
        assert all(isinstance(b["input"], dict) for b in blocks if b["type"] == "tool_use")
        waiting = [b["id"] for b in blocks if b["type"] == "tool_use"]
    assert not waiting


def check_gemini(turns):
    def named(turn, *keys):
        found = (part[key] for part in turn["parts"] for key in keys if key in part)
        return sorted((each["name"], each.get("id", "")) for each in found)

    assert turns[0]["role"] == "user"
    waiting, last = [], None
    for turn in turns:
        assert turn.keys() == {"role", "parts"} and turn["parts"]
        assert named(turn, "functionResponse", "function_response") == waiting
        if waiting := named(turn, "functionCall", "function_call"):
            assert (last, turn["role"]) == ("user", "model")
            assert next(part for part in turn["parts"] if "text" not in part)["thoughtSignature"]
        last = turn["role"]
    assert not waiting


LISTS = {
    "openai-chat": (openai_chat, check_openai_chat),
    "openai-responses": (openai_responses, check_openai_responses),
    "anthropic": (anthropic, check_anthropic),
    "gemini": (gemini, check_gemini),
}
