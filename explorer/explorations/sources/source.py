"""What an adapter tells the registry about its tool."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from compaction.codec import Json
from explorer.explorations.sources.reading import Reading
from explorer.explorations.transcript import Transcript


@dataclass(frozen=True, slots=True)
class Sample:
    """Enough of a file to tell which tool wrote it."""

    path: Path
    records: list[Json]
    tables: set[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    name: str
    label: str
    find: Callable[[], Iterable[Path]]
    """The files in the tool's own folders. A tool that is not installed has none."""
    recognises: Callable[[Sample], bool]
    read: Callable[[Reading], Iterable[Transcript]]
    """The sessions in one file, a parent before its sub-agents."""
    companions: Callable[[Path], Iterable[Path]] = lambda path: ()
    """Other files that `read` opens: a change in one is a change in the session."""
    outlives_file: bool = True
    """Whether a session stays in the store when its file is deleted."""


def folder_from(variable: str, default: Path) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else default


def files_under(folder: Path, *suffixes: str) -> Iterable[Path]:
    """Links are followed only at the top, so that no walk can loop."""
    try:
        with os.scandir(folder) as listing:
            children = sorted(listing, key=lambda child: child.name)
    except OSError:
        return
    for child in children:
        if not child.is_dir():
            if child.name.endswith(suffixes):
                yield folder / child.name
        elif child.name not in (".git", "node_modules"):
            for parent, folders, names in os.walk(child.path):
                folders[:] = sorted(set(folders) - {".git", "node_modules"})
                base = Path(parent)
                yield from (base / name for name in sorted(names) if name.endswith(suffixes))
