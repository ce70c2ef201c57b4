"""Stored runs with any history, made through the store's own steps and no server."""

from dataclasses import replace
from types import SimpleNamespace

from compaction.context.messages import Message, ToolCall, assistant, tool_result, user
from compaction.context.model import ModelRef, Request
from compaction.context.usage import Usage
from explorer.runs.engine import turns
from explorer.runs.files import directory
from explorer.runs.store import runs
from explorer.runs.store.setups import Setup
from fanout import ProbeResult

MODEL = ModelRef("vllm", "scripted")
ANSWER = Usage(prompt=500, cached=300, output=40, cost_usd=0.002, prompt_ms=400.0)
SHARED = Usage(prompt=560, cached=540, output=10, cost_usd=0.0005, prompt_ms=30.0)
REBUILT = Usage(prompt=600, cached=0, output=80, cost_usd=0.004, prompt_ms=1200.0)


def new_run(seed=(), **settings):
    setup = Setup(MODEL, **settings)
    return runs.create_seeded_run(setup, seed, title="Seeded", origin={}).id


def take_turn(run_id, question="Why?", text="Because.", *, tools=False, usage=ANSWER, **more):
    """A whole turn, recorded as the engine records it. Returns its index."""
    turn, context = turns.begin(run_id, question)
    call = ToolCall(f"call_{turn.index}", "calculator", '{"expression":  "6*7"}')
    traffic = [assistant("", call), tool_result(call, "42")] if tools else []
    steps = [*traffic, Message("assistant", text, reasoning="Hmm.", replay='{"signature": "s"}')]
    fanout = turns.accept(turn, _answer(context, question, steps, usage), None)
    land(fanout, **more)
    turns.close(fanout, ends_turn=True)
    directory.update(run_id, turn.index)
    return turn.index


def fail_turn(run_id, question="Will it fail?"):
    turn, context = turns.begin(run_id, question)
    answer = _answer(context, question, [assistant("Half an ans")], Usage())
    turns.fail(turn, answer, "failed", "The stream was cut.", "stream")
    directory.update(run_id, turn.index)


def probe_again(run_id, index):
    fanout = turns.reopen(run_id, index, None)
    land(fanout)
    turns.close(fanout, ends_turn=False)
    directory.update(run_id, index)


def land(fanout, *, keep=2, skip=0):
    """Baselines keep the last `keep` messages, and the last `skip` cards never land."""
    messages, landed = fanout.context.messages, []
    head = [message for message in messages[:1] if message.role == "system"]
    for order, card in enumerate(fanout.cards[: len(fanout.cards) - skip]):
        probe = card.probe
        result = ProbeResult(
            probe.id, probe.label, probe.kind, MODEL, f"{probe.label} of turn {fanout.turn.index}",
            usage=SHARED, calls=1, shared_prefix=True, latency_ms=200, queued_ms=200 * order,
        )  # fmt: skip
        if probe.kind == "baseline":
            summary = Message("user", result.text, origin=probe.id)
            kept = (*head, summary, *messages[len(head) :][-keep:])
            result = replace(result, replacement=kept, shared_prefix=False, usage=REBUILT)
            fates = tuple("kept" if message in kept else "summarised" for message in messages)
            result = replace(result, fates=fates)
            result = replace(result, latency_ms=1500, records=(("facts", "It is 42."),))
        if probe.id == "truncate":
            result = replace(result, usage=Usage.total([]), calls=0, latency_ms=1, queued_ms=0)
        landed.append((card, result))
    turns.land(fanout, landed)


def files_of(run_id):
    return {path.name: path.read_bytes() for path in directory.folder_of(run_id).iterdir()}


def _answer(context, question, steps, usage):
    return SimpleNamespace(
        request=Request((*context.messages, user(question))),
        steps=steps,
        text=steps[-1].text,
        usages=[usage],
        prompt_size=None,
        notices=[],
        latency_ms=900,
        first_token_ms=420,
    )
