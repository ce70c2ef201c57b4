"""Time from starting the server to its first page, its memory when idle, and commands' times."""

import resource
import tempfile
import time
from functools import partial

from tests.benchmarks.rig import commands, cpu_seconds, in_turn, report, resident_mb
from tests.support.server import Server

ROUNDS = 5
COMMANDS = ["--help", "sessions list", "import missing", "compact missing.jsonl"]


def start(server):
    """Milliseconds to the page, those of CPU by then, and megabytes once it has settled."""
    started = time.perf_counter()
    with server:
        server.client.get("/").raise_for_status()
        seconds = time.perf_counter() - started
        cpu = cpu_seconds(server)
        time.sleep(1)
        return seconds * 1000, cpu * 1000, resident_mb(server)


def run(server, line):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.perf_counter(), cpu()
    assert "Traceback" not in server.run(*line.split()).stderr
    return (time.perf_counter() - started) * 1000, (cpu() - before) * 1000


def main():
    with tempfile.TemporaryDirectory() as homes:

        def new_server(command):
            return Server(tempfile.mkdtemp(dir=homes), command=[command])

        checkouts = commands(__doc__)
        units = ["ms to the page (target 1,500)", "ms of CPU", "MB idle (target 120)"]
        first = in_turn(checkouts, ROUNDS, lambda command: start(new_server(command)))
        report("New data folder", units, first)
        servers = [new_server(command) for command in checkouts]
        in_turn(servers, 1, start)
        report("Later starts", units, in_turn(servers, ROUNDS, start))
        for line in COMMANDS:
            report(line, ["ms", "ms of CPU"], in_turn(servers, ROUNDS, partial(run, line=line)))


if __name__ == "__main__":
    main()
