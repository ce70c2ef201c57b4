"""Which transcripts there are, which have changed, and which are truly gone."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from explorer.common.data_folder import data_dir
from explorer.explorations.models import SessionFolder, SourceFile, SourceSession
from explorer.explorations.sync.parser import READERS_VERSION, ChangedFile, signature_of
from explorer.transcripts.base.search import Search, is_absent
from explorer.transcripts.registry import SOURCES, files_in

Files = dict[str, tuple[str, os.stat_result]]
"""By path: the tool's name, where the file's place tells that, and the file's status."""


@dataclass(frozen=True, slots=True)
class Discovery:
    files: Files
    gone: list[int]
    """The keys of the SourceFiles that are not there. One that cannot be reached may still be."""
    obstacles: dict[str, str]
    """By path, why a folder or a file is out of reach."""


def uploads_dir() -> Path:
    return data_dir() / "uploads"


def discover() -> Discovery:
    search, stored = Search(), dict(SourceFile.objects.values_list("path", "pk"))
    added = map(Path, SessionFolder.objects.values_list("path", flat=True))
    folders = [*added, uploads_dir()]
    paths = dict.fromkeys(stored, "")
    paths |= {str(path): "" for folder in folders for path in files_in(folder, search)}
    paths |= {str(path): name for name, source in SOURCES.items() for path in source.find(search)}
    files: Files = {}
    unreachable, obstacles = set(), {}
    for path, source in paths.items():
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slower)
        except OSError as error:
            if not is_absent(error):
                unreachable.add(path)
                if Path(path) not in search.obstacles:
                    search.note(Path(path).parent, error)
            continue
        if path != _printable(path):
            obstacles[_printable(path)] = "Its name is not valid text. Rename it."
        elif stat.S_ISREG(status.st_mode):  # To open a pipe would hang the sync.
            files[path] = source, status
    obstacles |= {_printable(str(path)): reason for path, reason in search.obstacles.items()}
    standing = {*files, *unreachable, *obstacles}
    return Discovery(files, [pk for path, pk in stored.items() if path not in standing], obstacles)


def changed_files(files: Files) -> list[ChangedFile]:
    """The files that are new or have changed, oldest first, as a search expects them."""
    stored = SourceFile.objects.values_list("path", "source", "signature")
    read_before = {path: (source, signature) for path, source, signature in stored}
    changed = []
    for path, (source, status) in files.items():
        known_source, signature = read_before.get(path, ("", ""))
        if signature != (now := signature_of(path, source or known_source)):
            revisions = _revisions(path) if signature.startswith(f"{READERS_VERSION} ") else {}
            is_reread = _sizes_in(signature) == _sizes_in(now)
            changed.append(ChangedFile(path, source, revisions, status.st_size, is_reread))
    # After an upgrade, a copy is to be compared with what the same readers made of the original.
    unused = SourceFile.objects.filter(sessions=None).values_list("path", flat=True)
    copies = set(unused) if any(file.is_reread for file in changed) else set()
    return sorted(changed, key=lambda file: (file.path in copies, files[file.path][1].st_mtime_ns))


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()


def _sizes_in(signature: str) -> list[str]:
    return [word for word in signature.split() if "@" in word]


def _revisions(path: str) -> dict[str, str]:
    sessions = SourceSession.objects.filter(file__path=path).exclude(revision="")
    return dict(sessions.values_list("key", "revision"))
