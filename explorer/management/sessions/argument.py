"""The argument that names a session: a transcript file, or the id of a stored session."""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from explorer.console.output import Output
from explorer.explorations.lookup import resolve_argument
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.rows import rows_of
from explorer.management.subjects import note_skipped
from explorer.transcripts.beats import Beat
from explorer.transcripts.choice import split_choice
from explorer.transcripts.registry import read_file
from explorer.transcripts.stores import is_file
from explorer.transcripts.transcript import Entry


@dataclass(frozen=True, slots=True)
class Opened:
    session: SourceSession
    """Unsaved (`pk` is None) if it was read from a file."""
    beats: list[Beat]
    entries: Callable[[], Iterable[Entry]]
    skipped: dict[str, int] = field(default_factory=dict)


def add_session_argument(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="ID|FILE", help="an id, the start of one, or a file")


def open_session(name: str, out: Output) -> Opened:
    opened = _from_file(Path(name).expanduser().absolute()) if is_file(name) else _stored(name)
    note_skipped(out, opened.skipped)
    return opened


def _from_file(path: Path) -> Opened:
    skipped: Counter[str] = Counter()
    transcript = read_file(path, skipped)
    rows = rows_of(transcript, split_choice(path)[0])
    return Opened(
        SourceSession(**rows.session), rows.beats, lambda: transcript.entries, dict(skipped)
    )


def _stored(name: str) -> Opened:
    session = resolve_argument(name)
    return Opened(session, session.beats(), session.entries, session.skipped)
