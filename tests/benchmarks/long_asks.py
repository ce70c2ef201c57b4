"""What an ask, a rename, a pin and a continue-from cost early in a run, and late."""

import time
from contextlib import ExitStack
from functools import partial
from itertools import islice

from tests.benchmarks.rig import commands, cpu_seconds, in_turn, instant_app, report, streaming
from tests.support.comparisons import PageRun

LENGTHS = (50, 500)
REPEATS = 4
"""CPU time is counted in steps of 10 ms, so each figure is a mean."""


class LongRun(PageRun):
    turns = 0

    def grow_to(self, turns):
        for _ in range(self.turns, turns - 1):
            # Hanging up spares the whole run that the last event carries.
            events = self.events(streaming(60))
            assert len(list(islice((e for e in events if e["type"] == "probe"), 6))) == 6
            events.close()
        self.turns = turns - 1
        self.one_more()

    def one_more(self, **query):
        assert list(self.events(streaming(60), **query))[-1]["type"] == "turn-complete"
        self.turns += 1

    def continue_and_undo(self):
        self.press(f"/turns/{self.turns - 1}/probes/truncate/continue")
        self.press("/undo")


ACTS = {
    "Ask": LongRun.one_more,
    "Ask with ?lean=1": partial(LongRun.one_more, lean=1),
    "Rename": lambda run: run.press("/rename", title=f"At {time.time()}"),
    "Pin and unpin": lambda run: [run.press("/pin", **{k: "A"}) for k in ("fact", "unpin_fact")],
    "Continue and undo": LongRun.continue_and_undo,
}


def timed(act, run):
    began, cpu = time.perf_counter(), cpu_seconds(run.server)
    for _ in range(REPEATS):
        act(run)
    seconds = time.perf_counter() - began, cpu_seconds(run.server) - cpu
    return [each * 1000 / REPEATS for each in seconds]


def main():
    with ExitStack() as stack:
        runs = [LongRun(stack.enter_context(instant_app(each))) for each in commands(__doc__)]
        for length in LENGTHS:
            for run in runs:
                run.grow_to(length)
            for name, act in ACTS.items():
                medians = in_turn(runs, 3, partial(timed, act))
                report(f"{name}, from turn {length}", ["ms", "ms of the server's CPU"], medians)


if __name__ == "__main__":
    main()
