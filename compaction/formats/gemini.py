"""Gemini contents: turns of parts. Gemini CLI stores these too."""

from collections.abc import Iterable, Sequence

from compaction.context.json_values import Json, known
from compaction.context.messages import Message
from compaction.context.model import Reply
from compaction.context.usage import Usage
from compaction.formats.fields import (
    as_text,
    content_text,
    count,
    mapping,
    mappings,
    string,
    tool_call,
    total,
)
from compaction.formats.turns import split_turn, turns

ROLES = ("user", "model", "tool", "function")
PARTS = "parts"
UNSIGNED = "skip_thought_signature_validator"
"""Google's placeholder for a call that another model made."""

_SNAKE_CASE = {
    "functionCall": "function_call",
    "functionResponse": "function_response",
    "executableCode": "executable_code",
    "codeExecutionResult": "code_execution_result",
}


def recognises(turn: Json) -> bool:
    return "parts" in turn and "content" not in turn


def read(turn: Json) -> list[Message]:
    """A reply, or a user turn's tool results and then whatever else it says."""
    given = mappings(turn.get("parts"))
    text = content_text([_code(part) or part for part in given if not part.get("thought")])
    if turn.get("role") != "model":
        results = read_results(given)
        return results if results and not text else [*results, Message("user", text)]
    called = filter(None, (_field(part, "functionCall") for part in given))
    calls = tuple(tool_call(call.get("id"), call.get("name"), call.get("args")) for call in called)
    thoughts = content_text([part for part in given if part.get("thought")])
    return [Message("assistant", text, calls, reasoning=thoughts)]


def read_results(given: object) -> list[Message]:
    found = (_field(part, "functionResponse") for part in mappings(given))
    return [_read_result(result) for result in found if result]


def read_response(response: Json) -> Reply | None:
    if not (candidates := mappings(response.get("candidates"))):
        return None
    used = mapping(response.get("usageMetadata"))
    usage = Usage(
        prompt=count(used.get("promptTokenCount")),
        cached=(count(used.get("cachedContentTokenCount")) or 0) if used else None,  # 0 is left out
        output=total(used, "candidatesTokenCount", "thoughtsTokenCount"),
    )
    [message] = read(mapping(candidates[0].get("content")) | {"role": "model"})
    return Reply(message, usage, candidates[0].get("finishReason") == "MAX_TOKENS")


def write(messages: Iterable[Message]) -> list[Json]:
    """Without the system prompt, which a request carries beside its contents."""
    return turns(((message, parts(message, {})) for message in messages), "model", "parts")


def parts(message: Message, signed: Json) -> list[Json]:
    """`signed` may hold the signature of the `text`, and a list of those of the `calls`."""
    if message.role == "tool":
        response = {"error" if message.is_error else "output": message.text}
        result = {"id": message.tool_call_id, "name": message.tool_name, "response": response}
        return [{"functionResponse": result}]
    said = [known(text=message.text, thoughtSignature=signed.get("text"))] if message.text else []
    signatures = iter(signed.get("calls", [UNSIGNED]))
    for call in message.tool_calls:
        function = {"id": call.id, "name": call.name, "args": call.input}
        said.append(known(functionCall=function, thoughtSignature=next(signatures, None)))
    return said


def split(turn: Json) -> list[Json]:
    return split_turn(turn, PARTS, lambda part: _field(part, "functionResponse"))


def revise(items: Sequence[Json], message: Message) -> list[Json]:
    """A signature is not valid for a changed reply. An id is given only where there was one."""
    [turn] = items
    name = "functionResponse" if message.role == "tool" else "functionCall"
    old = filter(None, (_field(part, name) for part in mappings(turn[PARTS])))
    new = parts(message, {})
    for before, after in zip(old, (part[name] for part in new if name in part), strict=True):
        if not before.get("id"):
            del after["id"]
    return [turn | {PARTS: new}]


def _field(part: Json, name: str) -> Json:
    """Google takes a field in camelCase or in snake_case."""
    return mapping(part.get(name) or part.get(_SNAKE_CASE[name]))


def _code(part: Json) -> str:
    """Code that Google ran within the reply, or its output."""
    code, result = _field(part, "executableCode"), _field(part, "codeExecutionResult")
    return string(code.get("code") or result.get("output"))


def _read_result(result: Json) -> Message:
    response = mapping(result.get("response"))
    return Message(
        "tool",
        as_text(response.get("output", response.get("error", response or None))),
        tool_call_id=string(result.get("id")),
        tool_name=string(result.get("name")),
        is_error="error" in response and "output" not in response,
    )
