"""Time and memory for large questions and many probes, and for refusals past the limits.

On Linux the server runs under a 2 GB cap on its data.
"""

import sys
import time

from explorer.common import limits
from tests.benchmarks.rig import instant_app, resident_mb
from tests.support.runs import ApiRun


def measure(server, name, action):
    began = time.perf_counter()
    status = action().status_code
    seconds = time.perf_counter() - began
    print(f"| {name} | {status} | {seconds * 1000:.0f} ms | {resident_mb(server):.0f} MB |")


def question(size):
    lines = (f"See src/app/module_{n}.py, where parseItem{n} fails.\n" for n in range(size // 40))
    return "".join(lines)[:size]


def main():
    print("| Input | Status | Time | Server memory after |\n|---|---|---|---|")
    with instant_app() as server:
        if sys.platform == "linux":
            import resource

            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (2**31, 2**31))

        def ask(text, **settings):
            return lambda: ApiRun(server, **settings).post("ask", text=text)

        def create(body):
            headers = {"Content-Type": "application/json"}
            return lambda: server.client.post("/api/runs", content=body, headers=headers)

        ask("Warm up")()
        for size in (10_000, 100_000, 1_000_000, limits.QUESTION_BYTES):
            measure(server, f"A question of {size:,} bytes, whole turn", ask(question(size)))
        probes = [{"id": f"p{number}", "question": "Why?"} for number in range(60)]
        measure(server, "60 probes, whole turn", ask("Hello", probes=probes))
        measure(server, "A question one byte too long", ask("x" * (limits.QUESTION_BYTES + 1)))
        measure(server, "JSON nested a million deep", create(b"[" * 10**6 + b"]" * 10**6))
        measure(server, "100,000 probes", create(b'{"probes": [%b{}]}' % (b"{}," * 99_999)))


if __name__ == "__main__":
    main()
