"""The app's own time in a turn: alone, twenty at once, and deep into a run."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.rig import cpu_seconds, instant_app, streaming
from tests.support.runs import ApiRun

ROUNDS = 21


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


def medians(samples):
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def main():
    with instant_app() as server:
        timed_turn(ApiRun(server))
        runs, cpu = [ApiRun(server) for _ in range(ROUNDS)], cpu_seconds(server)
        first, whole = medians(map(timed_turn, runs))
        cpu = (cpu_seconds(server) - cpu) * 1000 / ROUNDS
        print(
            f"One turn: first delta {first:.1f} ms (target 30), whole {whole:.0f} ms (target 100)"
        )
        print(f"  the server's CPU: {cpu:.0f} ms")

        runs, began = [ApiRun(server) for _ in range(20)], time.perf_counter()
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(timed_turn, runs))
        print(f"20 at once: {time.perf_counter() - began:.2f} s (target 2), all clean")

        long_run = ApiRun(server)
        for _ in range(94):
            timed_turn(long_run)
        pairs = [(timed_turn(ApiRun(server))[0], timed_turn(long_run)[0]) for _ in range(11)]
        early, late = medians(pairs)
        print(f"Turn 100's first delta: {late:.1f} ms, {late / early:.2f} × turn 1 (target 1.5)")


if __name__ == "__main__":
    main()
