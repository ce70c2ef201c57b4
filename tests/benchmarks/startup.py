"""Time from starting the command to the first page, and memory when idle."""

import statistics
import tempfile
import time

from tests.benchmarks.rig import cpu_seconds, resident_mb
from tests.support.server import Server

ROUNDS = 5


def measure(server):
    """Seconds to the page, CPU seconds by then, and resident megabytes once it has settled."""
    started = time.perf_counter()
    with server:
        server.client.get("/").raise_for_status()
        seconds = time.perf_counter() - started
        cpu = cpu_seconds(server)
        time.sleep(1)
        return seconds, cpu, resident_mb(server)


def main():
    first, later = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            first.append(measure(Server(home)))
            later.append(measure(Server(home)))
    print(f"Medians of {ROUNDS}. Targets: 1.5 s and 120 MB.")
    for name, rounds in (("New data folder", first), ("Later starts", later)):
        seconds, cpu, megabytes = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{name:<16} {seconds:.2f} s to the page, {cpu:.2f} s of CPU, {megabytes:.0f} MB idle"
        )


if __name__ == "__main__":
    main()
