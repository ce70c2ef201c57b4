"""A request's text, in any protocol."""

import json


def last_text(body):
    """The text of a request's last message, in any protocol."""
    return _text(_turns(body)[-1])


def prompt_text(body):
    """A request as a chat template would lay it out."""
    head = [body.get(key) for key in ("model", "tools", "chat_template_kwargs", "think")]
    system = _text(
        body.get("system") or body.get("systemInstruction") or body.get("instructions") or ""
    )
    turns = (f"<{_role(turn)}>{_text(turn)}" for turn in _turns(body))
    return json.dumps([part for part in head if part is not None]) + system + "".join(turns)


def _turns(body):
    turns = body.get("messages") or body.get("contents") or body["input"]
    if isinstance(turns, str):
        return [{"role": "user", "content": turns}]
    return [turn for turn in turns if turn.get("type") != "reasoning"]


def _role(turn):
    return (turn.get("role") or turn["type"]).replace("model", "assistant")


def _text(value):
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "".join(map(_text, value))
    calls = json.dumps(value["tool_calls"]) if "tool_calls" in value else ""
    for key in ("text", "content", "parts", "output"):
        if key in value:
            return _text(value[key] or "") + calls
    return json.dumps({key: part for key, part in value.items() if key != "cache_control"})
