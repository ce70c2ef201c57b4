"""Time to import `compaction` in a fresh interpreter, and what that loads."""

import statistics
import subprocess
import sys

ROUNDS = 15
SCRIPT = """
import sys, time
wall, cpu = time.perf_counter(), time.process_time()
import compaction
print(time.perf_counter() - wall, time.process_time() - cpu, "django" in sys.modules)
"""


def main():
    runs = [subprocess.check_output([sys.executable, "-c", SCRIPT]).split() for _ in range(ROUNDS)]
    wall, cpu = (statistics.median(float(run[column]) for run in runs) for column in (0, 1))
    print(f"Median of {ROUNDS}. Target: 150 ms, and no Django.")
    print(f"{wall * 1000:.0f} ms, {cpu * 1000:.0f} ms of CPU, Django loaded: {runs[0][2].decode()}")


if __name__ == "__main__":
    main()
