"""Answers, tools, failures and the fan-out, against the real server."""

import json
import re

import pytest

from compaction.context.json_text import encode
from tests.support.fake_provider import Answer, last_text
from tests.support.runs import ApiRun, Gate, probe_of, wait_until

SUM = ("calculator", {"expression": "2.5 * 4"})


def kinds(events):
    return [event["type"] for event in events]


def results(events):
    return {result["probeId"]: result for result in events[-1]["run"]["turns"][-1]["fanout"]}


def without_cap(body):
    return re.sub(rb',"max_tokens":\d+', b"", body.sent)


def test_annotations_repeat_the_answers_last_request_byte_for_byte(app, model):
    model.queue(Answer(tool_calls=[SUM]), "Ten.")
    landed = results(ApiRun(app).ask("What is 2.5 * 4? " * 20))
    last = model.requests[1]
    annotations = [body for body in model.requests if probe_of(body)]
    assert len(annotations) == 4
    messages = encode(last["messages"])
    head, after = without_cap(last).split(messages)
    before = head + messages.removesuffix(b"]")
    for body in annotations:
        assert body["messages"][:-1] == [
            *last["messages"],
            {"role": "assistant", "content": "Ten."},
        ]
        assert {key for key in body if body[key] != last.get(key)} == {"messages", "max_tokens"}
        assert without_cap(body).startswith(before + b',{"role":"assistant"')
        assert without_cap(body).endswith(b"]" + after)
    assert landed["title"]["cachedTokens"] > 0.75 * landed["title"]["promptTokens"]
    assert [result["sharedPrefix"] for result in landed.values()] == [True] * 4 + [False] * 2


def test_a_title_that_was_cut_off_does_not_rename_the_run(app, model):
    run = ApiRun(app)
    for title in ("Heat pumps", Answer("Heat pumps, and the", cut_off=True)):
        model.script = lambda body, title=title: title if probe_of(body) == "title" else "Fine."
        landed = results(run.ask("Go on."))
    assert landed["title"]["notes"] == ["Cut off at the output cap."]
    assert run.get()["title"] == "Heat pumps"


def test_tool_traffic_reaches_the_context_its_size_and_the_summariser(app, model):
    model.queue(Answer(tool_calls=[("calculator", {"expression": "1234 * 56"})]), "Done.")
    run = ApiRun(app)
    events = run.ask("Multiply")
    assert kinds(events)[:4] == ["answer-start", "tool-call", "tool-result", "delta"]
    call, result = (message["content"][0] for message in run.context()[2:4])
    assert (call["input"], call["toolCallId"]) == (
        {"expression": "1234 * 56"},
        result["toolCallId"],
    )
    assert "69104" in result["output"]["value"]
    [summary] = [body for body in model.requests if "tools" not in body]
    assert "69104" in json.dumps(summary)
    assert results(events)["through-line-and-facts"]["promptTokens"] > 0


def test_the_context_size_follows_the_backends_count(app, model):
    counted = {"prompt": 900, "cached": 0}
    model.queue(Answer(error="overloaded", usage=counted), Answer("Yes.", usage=counted))
    run = ApiRun(app, useTools=False, probes=[])
    run.ask("word " * 300)
    assert run.get()["contextTokens"] == pytest.approx(900, abs=15)


@pytest.mark.parametrize("call", [("calculator", {"expression": "1/0"}), ("no_such_tool", {})])
def test_a_tool_error_breaks_neither_the_probes_nor_the_next_ask(app, model, call):
    model.queue(Answer(tool_calls=[call]), "That failed.")
    run = ApiRun(app)
    events = run.ask("Try it")
    assert events[2]["isError"] is True
    assert not [result for result in results(events).values() if "error" in result]
    assert kinds(run.ask("And now?"))[-1] == "turn-complete"


def test_after_eight_tool_steps_the_model_must_answer(app, model):
    model.script = lambda body: Answer(tool_calls=[SUM]) if "tools" in body else "Ten."
    run = ApiRun(app)
    landed = results(run.ask("Loop"))
    [turn] = run.get()["turns"]
    assert (turn["toolCalls"], turn["assistantText"]) == (["calculator"] * 8, "Ten.")
    assert landed["title"]["sharedPrefix"]


def test_every_call_is_paid_for_and_an_unknown_price_stays_unknown(app, model):
    model.script = lambda body: Answer("Fine.", usage={"cost": 0.25})
    model.queue(Answer(tool_calls=[SUM], usage={"cost": 1.0}))
    priced = ApiRun(app, answerModel="openrouter/vendor/unlisted")
    priced.ask("Hi")
    assert (priced.get()["turns"][0]["answerCostUsd"], priced.get()["costUsd"]) == (1.25, 2.5)
    model.queue("No price came with this.")
    priced.ask("Again")
    assert "costUsd" not in priced.get()
    assert "answerCostUsd" not in priced.get()["turns"][1]


@pytest.mark.parametrize(
    "failure",
    [
        Answer(status=401, error="bad key"),
        Answer("Half an", cut=True),
        Answer("Half", error="boom"),
    ],
    ids=["refused", "cut", "error-inside"],
)
def test_a_failed_turn_stays_visible_and_out_of_the_context(app, model, failure):
    run = ApiRun(app)
    model.queue(failure)
    error = run.ask("Doomed")[-1]
    [turn] = run.get()["turns"]
    assert (error["type"], turn["status"], turn["error"]) == ("error", "failed", error["message"])
    assert turn["assistantText"] == failure.text
    run.ask("Next")
    assert "Doomed" not in json.dumps([run.context(), model.requests[1:]])


def test_a_retry_is_announced_while_it_waits(app, model):
    model.queue(Answer(status=429, error="slow down"))
    events = ApiRun(app, probes=[]).ask("Hi")
    assert kinds(events)[:3] == ["answer-start", "waiting", "delta"]


def test_stop_keeps_the_partial_answer_and_closes_the_request(app, model):
    model.queue(Answer("So far", stall=True))
    run = ApiRun(app)
    run.ask_until("Go on", "delta")
    wait_until(lambda: run.get()["turns"][0]["assistantText"] == "So far")
    [turn] = run.post("stop").json()["turns"]
    assert (turn["status"], turn["assistantText"], len(run.context())) == ("stopped", "So far", 1)
    wait_until(lambda: model.closed_early)


def test_an_answer_outlives_its_reader_and_refuses_a_second_ask(app, model):
    run = ApiRun(app)
    run.ask("First")
    with Gate() as gate:
        model.queue(Answer(["One ", gate, "two."]))
        run.ask_until("Second", "delta")
        assert run.post("ask", text="Third").status_code == 409
        assert run.post("continue-from", turnIndex=0, probeId="truncate").status_code == 409
    assert [turn["userText"] for turn in run.settled()["turns"]] == ["First", "Second"]
    assert run.context()[-1]["content"] == "One two."


def test_a_question_never_waits_for_a_hung_probe(app, model):
    model.script = lambda body: Answer(stall=True) if probe_of(body) == "intent" else "Fine."
    run = ApiRun(app)
    run.ask_until("First", "answer")
    wait_until(lambda: len(run.get()["turns"][0]["fanout"]) == 5)
    model.script = lambda body: "Fine."
    first, second = run.ask("Second")[-1]["run"]["turns"]
    assert (first["status"], first["skipped"], len(second["fanout"])) == ("complete", ["intent"], 6)


def test_there_is_no_cap_on_turns(app):
    run = ApiRun(app, probes=[])
    assert [run.ask(f"Question {n}")[-1]["type"] for n in range(12)] == ["turn-complete"] * 12


def test_ollama_is_warmed_again_only_after_a_rebuilt_probe(app, model):
    standard = ApiRun(app, answerModel="ollama/scripted")
    [overhead] = standard.ask("Hi")[-1]["run"]["turns"][0]["overheads"]
    assert overhead["purpose"] == "re-warm"
    assert model.requests[-1]["messages"][:2] == model.requests[0]["messages"]
    assert model.most_active == 1
    warm = ApiRun(app, answerModel="ollama/scripted", probeSet="Warm")
    assert "overheads" not in warm.ask("Hi")[-1]["run"]["turns"][0]
    assert len({body["options"]["num_ctx"] for body in model.requests}) == 1


def test_a_probe_can_have_its_own_model(app, model):
    probe = {"id": "next", "question": "What next?", "model": {"provider": "vllm", "name": "small"}}
    assert results(ApiRun(app, probes=[probe]).ask("Hi"))["next"]["model"]["name"] == "small"
    assert (model.requests[-1]["model"], last_text(model.requests[-1])) == ("small", "What next?")


def test_a_prompt_count_that_falls_is_warned_of_and_not_believed(app, model):
    run = ApiRun(app, probes=[], useTools=False)
    run.ask("word " * 4000)
    model.queue(Answer("Hm.", usage={"prompt": 2050}))
    first, second = run.ask("And then?")[-1]["run"]["turns"]
    assert "notices" not in first
    assert "read 2,050 prompt tokens, down from about 5,0" in second["notices"][0]
    assert second["contextTokensAfter"] > first["contextTokensAfter"]


def test_a_stopped_probe_on_a_paid_model_of_its_own_leaves_the_cost_unknown(app, model):
    probe = {"id": "next", "question": "What next?", "model": "openrouter/scripted"}
    model.queue("Fine.", Answer("Half", stall=True))
    run = ApiRun(app, probes=[probe])
    run.ask_until("Hi", "fanout-start")
    wait_until(lambda: len(model.requests) == 2)
    assert run.get()["costUsd"] == 0
    assert "costUsd" not in run.post("stop").json()
