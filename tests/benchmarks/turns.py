"""The app's own time in a turn: alone, twenty at once, and deep into a run."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.benchmarks.rig import commands, cpu_seconds, in_turn, instant_app, report, streaming
from tests.support.runs import ApiRun

CPU = "ms of the server's CPU"


def timed_turn(run, deltas=500):
    """Milliseconds to the first delta and to the end of the turn."""
    began, first, kinds = time.perf_counter(), None, []
    for event in run.events(streaming(deltas)):
        kinds.append(event["type"])
        if first is None and event["type"] == "delta":
            first = time.perf_counter()
        assert "error" not in event.get("result", {}), event
    assert (kinds.count("delta"), kinds.count("probe"), kinds[-1]) == (deltas, 6, "turn-complete")
    return (first - began) * 1000, (time.perf_counter() - began) * 1000


def five_in_a_row(server):
    """The means of five first turns, since CPU time is counted in steps of 10 ms."""
    runs, cpu = [ApiRun(server) for _ in range(5)], cpu_seconds(server)
    first, whole = map(sum, zip(*map(timed_turn, runs), strict=True))
    return first / 5, whole / 5, (cpu_seconds(server) - cpu) * 1000 / 5


def twenty_at_once(server):
    runs = [ApiRun(server) for _ in range(20)]
    began, cpu = time.perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(timed_turn, runs))
    return (time.perf_counter() - began) * 1000, (cpu_seconds(server) - cpu) * 1000


def turn_100_against_turn_1(server):
    long_run = ApiRun(server)
    for _ in range(94):
        timed_turn(long_run)
    runs = [lambda: ApiRun(server), lambda: long_run]
    (early, _), (late, _) = in_turn(runs, 11, lambda run: timed_turn(run()))
    print(f"Turn 100's first delta: {late:.1f} ms, {late / early:.2f} × turn 1 (target 1.5)")


def main():
    with ExitStack() as stack:
        servers = [stack.enter_context(instant_app(command)) for command in commands(__doc__)]
        in_turn(servers, 1, five_in_a_row)
        units = ["ms to the first delta (target 30)", "ms in all (target 100)", CPU]
        report("One turn", units, in_turn(servers, 11, five_in_a_row))
        report("20 at once", ["ms (target 2,000)", CPU], in_turn(servers, 5, twenty_at_once))
        turn_100_against_turn_1(servers[0])


if __name__ == "__main__":
    main()
