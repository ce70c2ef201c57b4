"""A directory laid out as the TypeScript original writes one, its faults included."""

import json

RUN_ID = "0b5e1c52-7a0e-4c55-9d0b-3f1f7a1d2c44"
MODEL = {"name": "mock", "provider": "vllm"}
PROMPT = {"role": "system", "content": "You plan bicycle tours."}
SUMMARY = {"role": "system", "content": "So far: a tour of Jütland."}


def _turn(index, question, answer, tools=(), kept=()):
    common = {"model": MODEL, "latencyMs": 100, "resultTokens": 30}
    title = {"probeId": "title", "label": "Title", "kind": "annotation", "text": "A bicycle tour"}
    summary = {"probeId": "through-line-and-facts", "label": "Compacted", "kind": "baseline"}
    return {
        "runId": RUN_ID, "answerModel": MODEL, "fanoutModel": MODEL, "index": index,
        "userText": question, "assistantText": answer, "toolCalls": list(tools),
        "contextTokensBefore": 40 + index, "contextTokensAfter": 90 + index,
        "answerLatencyMs": 400, "answerCostUsd": 0.01, "answerPromptTokens": 1000,
        "fanout": [
            title | common | {"promptTokens": 170, "costUsd": 0.001, "sharedPrefix": True},
            summary | common | {"text": "A tour.", "replacement": [PROMPT, SUMMARY, *kept]},
        ],
    }  # fmt: skip


def write_original_run(folder):
    """Two turns, with a continue-from after the first, which the transcript has therefore lost."""
    first = _turn(0, "Where to?", "Jütland.", tools=["wget"])
    kept = [{"role": "assistant", "content": "It is 420 km."}]
    second = _turn(1, "How far?", "It is 420 km.", tools=["calculator"], kept=kept)
    call = {"type": "tool_use", "id": "c1", "name": "calculator", "input": {"a": 60, "b": 7}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "420", "is_error": False}
    said = [
        ("user", "How far?"),
        ("assistant", [call]),
        ("user", [result]),
        ("assistant", "It is 420 km."),
    ]
    files = {
        "fanout.jsonl": [first, first | {"continuedFrom": "through-line-and-facts"}, second],
        "transcript.jsonl": [
            {
                "type": role,
                "timestamp": "2026-03-01T10:00:00.000Z",
                "message": {"role": role, "content": content},
            }
            for role, content in said
        ],
    }
    folder.mkdir(parents=True)
    for name, lines in files.items():
        text = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
