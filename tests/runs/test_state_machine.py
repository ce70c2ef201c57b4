"""Any order of ask, stop, continue-from, undo, restore, fork and restart, on the real server."""

import copy
import itertools
from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from compaction import problems
from compaction.formats.records import from_json
from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun
from tests.support.server import Server

PROBES = [
    {"id": "truncate", "kind": "baseline", "strategyId": "truncate"},
    {
        "id": "keep",
        "kind": "baseline",
        "strategyId": "truncate",
        "strategyOptions": {"keepTurns": 1},
    },
    {"id": "summary", "kind": "baseline", "strategyId": "through-line-warm"},
]


@dataclass
class Expected:
    """A plain model of a run, in whole lists of messages."""

    opening: list
    live: list
    questions: list = field(default_factory=list)
    asked_in: dict = field(default_factory=dict)
    added: dict = field(default_factory=dict)
    baselines: dict = field(default_factory=dict)
    undoable: list = field(default_factory=list)

    def added_since(self, start):
        return [m for index, messages in self.added.items() if index >= start for m in messages]

    def switch(self, messages):
        self.undoable.append((self.live, len(self.questions)))
        self.live = messages


class Runs(RuleBasedStateMachine):
    numbers = itertools.count()

    def __init__(self, server, provider):
        super().__init__()
        self.server, self.provider = server, provider
        self.run = ApiRun(server, probes=PROBES)
        self.expected = Expected(self.run.context(), self.run.context())
        self.forked_from = []
        self.restarted = False

    def question(self):
        self.expected.asked_in[len(self.expected.questions)] = self.expected.live
        self.expected.questions.append(f"Question {next(self.numbers)}")
        return self.expected.questions[-1]

    @rule(with_tool=st.booleans())
    def ask(self, with_tool):
        if with_tool:
            self.provider.queue(Answer(tool_calls=[("calculator", {"expression": "1/0"})]))
        turn = self.run.ask(self.question())[-1]["run"]["turns"][-1]
        added = self.run.context()[len(self.expected.live) :]
        assert (added[0]["content"], len(added)) == (turn["userText"], 4 if with_tool else 2)
        self.expected.added[turn["index"]] = added
        self.expected.live = self.expected.live + added
        for result in turn["fanout"]:
            self.expected.baselines[turn["index"], result["probeId"]] = result["replacement"]

    @rule()
    def stop(self):
        self.provider.queue(Answer("Begun", stall=True))
        self.run.ask_until(self.question(), "delta")
        self.run.post("stop")

    @precondition(lambda self: self.expected.baselines)
    @rule(data=st.data())
    def continue_from(self, data):
        index, probe = data.draw(st.sampled_from(list(self.expected.baselines)))
        assert self.run.post("continue-from", turnIndex=index, probeId=probe).is_success
        self.expected.switch(self.expected.baselines[index, probe])

    @precondition(lambda self: self.expected.undoable)
    @rule()
    def undo(self):
        assert self.run.post("undo").is_success
        before, turn_count = self.expected.undoable.pop()
        self.expected.live = before + self.expected.added_since(turn_count)

    @precondition(lambda self: self.expected.undoable)
    @rule()
    def restore(self):
        assert self.run.post("restore").is_success
        self.expected.switch(self.expected.opening + self.expected.added_since(0))

    @precondition(lambda self: self.expected.asked_in)
    @rule(data=st.data())
    def fork(self, data):
        index = data.draw(st.sampled_from(list(self.expected.asked_in)))
        self.forked_from.append((copy.copy(self.run), self.run.get(full=1)))
        self.run.id = self.run.post("fork", turnIndex=index).json()["id"]
        opening, live = self.expected.opening, self.expected.asked_in[index]
        self.expected = Expected(opening, live)
        if seed := live[len(opening) :]:
            self.expected.questions, self.expected.added = [""], {0: seed}

    @precondition(lambda self: self.expected.baselines and not self.restarted)
    @rule(mid_answer=st.booleans())
    def restart(self, mid_answer):
        if mid_answer:
            self.provider.queue(Answer("Begun", stall=True))
            self.run.ask_until(self.question(), "delta")
        self.server.kill()
        self.server.start()
        self.restarted = True

    @invariant()
    def the_context_is_the_expected_one_and_valid(self):
        context = self.run.context()
        assert context == self.expected.live
        messages = [
            m for item in [*context, {"role": "user", "content": "?"}] for m in from_json(item)
        ]
        assert problems(messages) == []

    @invariant()
    def nothing_is_lost(self):
        turns = self.run.get(full=1)["turns"]
        assert [turn["userText"] for turn in turns] == self.expected.questions
        stored = {(t["index"], r["probeId"]): r["replacement"] for t in turns for r in t["fanout"]}
        assert stored == self.expected.baselines

    def teardown(self):
        for run, as_it_was in self.forked_from:
            assert run.get(full=1) == as_it_was


@pytest.mark.slow
def test_nothing_is_lost_and_the_context_is_always_valid(provider, tmp_path):
    short = settings(max_examples=10, stateful_step_count=25, phases=[Phase.generate])
    with Server(tmp_path, provider.env) as server:
        run_state_machine_as_test(lambda: Runs(server, provider), settings=short)
