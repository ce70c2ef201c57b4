"""Looking for files in other tools' folders, with a note of each folder that could not be read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(slots=True)
class Search:
    """One look around. `Path.glob` would pass over a folder that it may not open, in silence."""

    places: list[Path] = field(default_factory=list)
    """Where it was told to look, whether or not they exist."""
    obstacles: dict[Path, str] = field(default_factory=dict)
    """Why each folder could not be read. One that does not exist is no obstacle."""

    def under(self, folder: Path, *suffixes: str) -> Iterator[Path]:
        """At any depth. Links to folders are followed only at the top, so that no walk can loop."""
        self.places.append(folder)
        return self._walk(folder, suffixes, follow_links=True)

    def matching(self, folder: Path, pattern: str) -> Iterator[Path]:
        """The paths that fit a pattern such as `tmp/*/chats`. They need not exist."""
        self.places.append(folder)
        return self._match(folder, pattern.split("/"))

    def note(self, folder: Path, error: OSError) -> None:
        if not is_absent(error) and not any(each in self.obstacles for each in folder.parents):
            self.obstacles[folder] = (
                f"The folder cannot be read: {error.strerror}. Its stored sessions are kept. "
                "Check its permissions and its disk."
            )

    def _walk(self, folder: Path, suffixes: tuple[str, ...], follow_links: bool) -> Iterator[Path]:
        for name, is_folder in self._children(folder, follow_links):
            if is_folder and name not in (".git", "node_modules"):
                yield from self._walk(folder / name, suffixes, follow_links=False)
            elif name.endswith(suffixes):
                yield folder / name

    def _match(self, path: Path, steps: list[str]) -> Iterator[Path]:
        if not steps:
            yield path
        elif "*" not in steps[0]:
            yield from self._match(path / steps[0], steps[1:])
        else:
            for name, is_folder in self._children(path, follow_links=True):
                if fnmatchcase(name, steps[0]) and (is_folder or len(steps) == 1):
                    yield from self._match(path / name, steps[1:])

    def _children(self, folder: Path, follow_links: bool) -> list[tuple[str, bool]]:
        try:
            with os.scandir(folder) as listing:
                return sorted((each.name, _is_folder(each, follow_links)) for each in listing)
        except OSError as error:
            self.note(folder, error)
            return []


def is_absent(error: OSError) -> bool:
    """Whether the error shows that nothing is there. Any other leaves that open."""
    return isinstance(error, FileNotFoundError | NotADirectoryError)


def _is_folder(entry: os.DirEntry[str], follow_links: bool) -> bool:
    try:
        return entry.is_dir(follow_symlinks=follow_links)
    except OSError:
        return True  # To open it will tell what is wrong, and spare its neighbours.
