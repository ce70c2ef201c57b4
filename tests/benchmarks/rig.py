"""The real server on an instant provider, each in a process of its own."""

import argparse
import multiprocessing
import re
import statistics
import tempfile
from contextlib import contextmanager
from itertools import cycle, islice

import psutil

from tests.support.fake_provider import Answer, FakeProvider, last_text
from tests.support.isolation import isolate_providers
from tests.support.server import COMMAND, Server

_REPEAT = "Repeat this: "
_PARAGRAPH = [f"{word} " for word in ("Some **plain** words with `code` in them. " * 7).split()]
_BLOCKS = [
    *(*_PARAGRAPH, "\n\n"),
    *("- one ", "item\n") * 10,
    *("\n```python\n", *("total ", "= ", "add", "(1, ", "2)\n") * 12, "```\n\n"),
]


def streaming(count, per_second=0):
    """A question that the provider answers with so many deltas of mixed markdown."""
    return f"Stream {count} deltas at {per_second} a second."


def repeating(text):
    """A question that the provider answers with this text."""
    return _REPEAT + text


def deltas(count):
    return [*islice(cycle(_BLOCKS), count - 1), " THE-END"]


def _script(body):
    if asked := re.fullmatch(r"Stream (\d+) deltas at (\d+) a second\.", last_text(body)):
        count, rate = map(int, asked.groups())
        return Answer(deltas(count), delay=1 / rate if rate else 0)
    if last_text(body).startswith(_REPEAT):
        return Answer([last_text(body).removeprefix(_REPEAT)])
    return Answer(["A short note."])


def _serve(pipe):
    # Looking for a cached prefix would be the provider's time, not the app's.
    with FakeProvider(_script, record=False, window=10_000_000, cache=0) as provider:
        pipe.send(provider.env)
        pipe.recv()


@contextmanager
def instant_app(command=COMMAND):
    isolate_providers()
    ours, theirs = multiprocessing.Pipe()
    provider = multiprocessing.Process(target=_serve, args=(theirs,), daemon=True)
    provider.start()
    try:
        with (
            tempfile.TemporaryDirectory() as home,
            Server(home, ours.recv(), command=[command]) as server,
        ):
            yield server
            assert "Traceback" not in server.output, server.output
    finally:
        provider.terminate()


def commands(description):
    """This checkout's command, then the one named by `--beside`, if any."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--beside",
        metavar="COMMAND",
        help="another checkout's context-explorer, to measure in turn with this one",
    )
    beside = parser.parse_args().beside
    return [COMMAND, beside] if beside else [COMMAND]


def in_turn(subjects, rounds, measure):
    """The medians of each subject's figures. They take turns, so the machine's load hits all."""
    samples = [[measure(subject) for subject in subjects] for _ in range(rounds)]
    return [
        [statistics.median(column) for column in zip(*own, strict=True)]
        for own in zip(*samples, strict=True)
    ]


def report(title, units, medians):
    """Print what `in_turn` measured: a line a figure, with its ratio to the other checkout's."""
    print(title)
    for unit, (ours, *others) in zip(units, zip(*medians, strict=True), strict=True):
        beside = "".join(f"  ({ours / other:.2f} × {other:.1f})" for other in others)
        print(f"{ours:10.1f} {unit}{beside}")


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def resident_mb(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6
