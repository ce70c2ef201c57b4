"""What the scripted server answers when no stream is asked for, by route."""

import json
from uuid import uuid4

from tests.support.fake_protocols import SIGNATURE


def _chat(answer, counts):
    calls = [
        {"id": uuid4().hex, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
        for n, a in answer.tool_calls
    ]
    message = {"role": "assistant", "content": answer.text} | (
        {"tool_calls": calls} if calls else {}
    )
    reason = "length" if answer.cut_off else "tool_calls" if calls else "stop"
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": counts.prompt,
            "completion_tokens": counts.output,
            "prompt_tokens_details": {"cached_tokens": counts.cached},
        },
    }


def _responses(answer, counts):
    said = [{"type": "output_text", "text": answer.text, "annotations": []}]
    calls = [
        {"type": "function_call", "call_id": uuid4().hex, "name": n, "arguments": json.dumps(a)}
        for n, a in answer.tool_calls
    ]
    return {
        "status": "incomplete" if answer.cut_off else "completed",
        "output": [{"type": "message", "role": "assistant", "content": said}, *calls],
        "usage": {
            "input_tokens": counts.prompt,
            "output_tokens": counts.output,
            "input_tokens_details": {"cached_tokens": counts.cached},
        },
    }


def _anthropic(answer, counts):
    thought = {"type": "thinking", "thinking": answer.reasoning, "signature": SIGNATURE}
    calls = [
        {"type": "tool_use", "id": uuid4().hex, "name": name, "input": arguments}
        for name, arguments in answer.tool_calls
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": [thought] * bool(answer.reasoning)
        + [{"type": "text", "text": answer.text}, *calls],
        "stop_reason": "max_tokens" if answer.cut_off else "tool_use" if calls else "end_turn",
        "usage": {
            "input_tokens": counts.prompt - counts.cached,
            "cache_read_input_tokens": counts.cached,
            "output_tokens": counts.output,
        },
    }


WHOLE = {"/chat/completions": _chat, "/responses": _responses, "/messages": _anthropic}
