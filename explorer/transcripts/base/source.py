"""What an adapter tells the registry about its tool."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from compaction.context.json_values import Json
from explorer.transcripts.base.files import Reading
from explorer.transcripts.base.search import Search
from explorer.transcripts.transcript import Transcript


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
    locate: Callable[[Search], Iterable[Path]] | None = None
    """Where the tool's own folders may have files. A format that belongs to no tool has none."""
    recognises: Callable[[Sample], bool]
    read: Callable[[Reading], Iterable[Transcript]]
    """The sessions in one file, a parent before its sub-agents."""
    companions: Callable[[Path], Iterable[Path]] = lambda path: ()
    """Other files that `read` opens: a change in one is a change in the session."""
    mark: Callable[[Path], str] = lambda path: ""
    """What `read` takes from a file that all sessions share: a change in it is one here too."""
    ignores: Callable[[Path], bool] = lambda path: False
    """Files of the tool that are no session of their own, should a search of a folder meet them."""
    unread: Callable[[], tuple[Path, str] | None] = lambda: None
    """Where the tool has sessions in a form that no reader knows, and what to say of them."""
    outlives_file: bool = True
    """Whether a session stays in the store when its file is deleted."""
    has_lasting_ids: bool = False
    """Whether an id means the same conversation in any file, however that was edited since."""

    def find(self, search: Search | None = None) -> Iterable[Path]:
        return self.locate(search or Search()) if self.locate else ()


def folder_from(variable: str, default: Path) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else default


def files_under(folder: Path, *suffixes: str) -> Iterable[Path]:
    """The files below a folder that can be reached. A `Search` also tells what could not."""
    return Search().under(folder, *suffixes)
