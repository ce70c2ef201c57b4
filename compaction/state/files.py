"""The changed files, as edits and removals leave them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from compaction.state.values import ChangedFile


class FileList:
    def __init__(self) -> None:
        self.changed: dict[str, ChangedFile] = {}
        self._by_name: defaultdict[str, set[str]] = defaultdict(set)

    def change(self, file: ChangedFile) -> None:
        """Of two spellings of one path, the longer stays."""
        namesakes = self._by_name[posixpath.basename(file.path)]
        if known := self._known_as(file.path):
            namesakes.remove(known)
            edits = file.edits + self.changed.pop(known).edits
            file = replace(file, path=max(file.path, known, key=len), edits=edits)
        namesakes.add(file.path)
        self.changed[file.path] = file

    def remove(self, paths: Iterable[str], folder: str) -> None:
        """Only files that were changed are marked: the others are among the effects."""
        for path in paths:
            if known := self._known_as(posixpath.normpath(posixpath.join(folder, path))):
                self.changed[known] = replace(self.changed[known], deleted=True, last_edit="ok")

    def _known_as(self, path: str) -> str:
        if path in self.changed:
            return path
        namesakes = self._by_name[posixpath.basename(path)]
        found = [known for known in namesakes if _ends(known, path) or _ends(path, known)]
        return found[0] if len(found) == 1 else ""


def _ends(absolute: str, relative: str) -> bool:
    """A bare name is not enough: it could be in any folder."""
    return absolute.endswith(f"/{relative}") and absolute[0] == "/" and "/" in relative
