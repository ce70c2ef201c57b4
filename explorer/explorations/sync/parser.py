"""The reading half of a sync. It needs no Django, so other processes can do it meanwhile."""

import gc
import os
import pickle
import queue
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from explorer.common.children import child_environment
from explorer.explorations.sync.rows import Rows, rows_of
from explorer.transcripts.base.files import Reading, TranscriptError
from explorer.transcripts.registry import SOURCES, detect, read_sessions

READERS_VERSION = "v4"
"""Raise it when a reader learns something new, and every file is read again."""

_WORTH_A_PROCESS = 20_000_000
_SMALL_FILE = 4_000_000
_READ_AHEAD = 32
_READERS = 2
"""Reading takes about twice as long as writing, so more would only wait for the writer."""


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    source: str = ""
    """Empty to go by the file's content."""
    revisions: dict[str, str] = field(default_factory=dict)
    """Of the sessions stored from it, by key."""
    size: int = 0
    is_reread: bool = False
    """Only the readers have changed since it was stored."""

    @property
    def is_small(self) -> bool:
        return self.size < _SMALL_FILE and not self.path.endswith(".zip")


@dataclass(frozen=True, slots=True)
class FileEnd:
    source: str
    signature: str
    error: str
    skipped: dict[str, int]
    unchanged: set[str]


Parsed = Rows | float | FileEnd
"""A file yields the rows of each of its sessions, and then one FileEnd. Between them, a long one
yields the share of it that has been read.
"""


def _status_of(path: str | Path) -> os.stat_result | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slower)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def signature_of(path: str, source: str) -> str:
    tool = SOURCES.get(source)
    companions, mark = (tool.companions(Path(path)), tool.mark(Path(path))) if tool else ((), "")
    statuses = filter(None, [_status_of(path), *map(_status_of, companions)])
    sizes = (f"{status.st_size}@{status.st_mtime_ns}" for status in statuses)
    return " ".join([READERS_VERSION, *sizes, mark]).rstrip()


def parse_all(files: Sequence[ChangedFile]) -> Generator[Parsed, None, None]:
    """Every file's results, in order. A big file is read here, where it need not be copied."""
    small = [file for file in files if file.is_small]
    is_worth_it = sum(file.size for file in small) >= _WORTH_A_PROCESS and os.cpu_count() != 1
    with ExitStack() as children:
        pipes: dict[str, IO[bytes]] = {}
        for share in _shares(small) if is_worth_it else ():
            pipe = children.enter_context(_reader(share))
            pipes |= {file.path: pipe for file in share}
        for file in files:
            results = None
            if file.path in pipes:
                with suppress(EOFError, pickle.UnpicklingError):  # it died; do without it
                    results = pickle.load(pipes[file.path])
            yield from results or _parse(file)


def _shares(files: list[ChangedFile]) -> list[list[ChangedFile]]:
    """Dealt by size, so that neither reader gets ahead and has to wait for the other."""
    shares: list[list[ChangedFile]] = [[] for _ in range(_READERS)]
    loads = [0] * _READERS
    for file in files:
        lightest = loads.index(min(loads))
        shares[lightest].append(file)
        loads[lightest] += file.size
    return shares


@contextmanager
def _reader(files: list[ChangedFile]) -> Iterator[IO[bytes]]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=child_environment()) as child:
        assert child.stdin and child.stdout
        try:
            with suppress(OSError), child.stdin:
                pickle.dump(files, child.stdin)
            yield child.stdout
        finally:
            child.kill()


def serve() -> None:
    """A reading process: files are named on standard input, and each one's results go out."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(100_000)  # parsed JSON is many objects and no cycles
    ready: queue.Queue[bytes] = queue.Queue(_READ_AHEAD)

    def send() -> None:
        # Under PYTHONUNBUFFERED, `sys.stdout.buffer` writes only a part when Ctrl-Z interrupts it.
        with suppress(OSError), os.fdopen(sys.stdout.fileno(), "wb") as pipe:
            while data := ready.get():
                pipe.write(data)
                pipe.flush()
        os._exit(0)  # all is sent, or the sync has gone

    threading.Thread(target=send).start()
    try:
        for file in pickle.load(sys.stdin.buffer):
            ready.put(pickle.dumps(list(_parse(file))))
    finally:
        ready.put(b"")


def _parse(file: ChangedFile) -> Iterator[Parsed]:
    """No fault in a file gets past here."""
    path = Path(file.path)
    reading, source, error = Reading(path, file.revisions), file.source, ""
    # Taken before the read, so that a write during it shows as a change next time.
    signature = signature_of(file.path, source)
    try:
        if not source:
            source = detect(path).name
            signature = signature_of(file.path, source)
        told = 0.0
        for number, transcript in enumerate(read_sessions(reading, SOURCES[source])):
            if number and not file.is_small and reading.share > told + 0.005:
                yield (told := reading.share)
            if transcript.entries:
                yield rows_of(transcript, path)
    except OSError as fault:
        error, signature = f"It cannot be read: {fault.strerror or fault}.", ""
    except TranscriptError as fault:
        error = str(fault)
    except Exception as fault:
        error = f"Reading it failed: {fault!a:.200}."
    yield FileEnd(source, signature, error, dict(reading.skipped), reading.unchanged)
