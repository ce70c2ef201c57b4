"""The sessions that `recall` may read. A file is parsed again only when it has changed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid, NotFound, Refusal
from explorer.handover.archive import archive_path, read_archive
from explorer.handover.passages import Recorded
from explorer.transcripts.registry import read_file
from explorer.transcripts.stores import files_named, native_id, project_sessions
from explorer.transcripts.umwelten import LIVE_SEGMENT, RUNS

MOST_SESSIONS = 50
"""How many of a project's sessions are searched, newest first."""


class Library:
    def __init__(self, project: Path, *, confined: bool = False) -> None:
        """If `confined`, it opens no session of another project, and no file by its path."""
        self.project, self._confined = project, confined
        self._readings: dict[Path, tuple[object, Recorded]] = {}

    def already_read(self) -> list[Recorded]:
        """The sessions as last parsed, which is enough to look up a handle."""
        return [recorded for _, recorded in self._readings.values()]

    def chain(self, name: str = "") -> Iterator[Recorded]:
        """A session (by default the project's newest), then each one that it was resumed from."""
        path, seen = self._find(name) if name else self._newest(), set()
        while path and path not in seen:
            seen.add(path)
            yield (session := self._read(_read_transcript, path))
            name, path = path.name, None
            # A fork that the tool made has no archive, nor has a session from another machine.
            if session.earlier and not archive_path(name).exists():
                with suppress(Refusal):
                    name, path = session.earlier, self._find(session.earlier)
        yield from self._archives(name)

    def everything(self) -> Iterator[Recorded]:
        """The project's sessions, and what they were resumed from."""
        for path in project_sessions(self.project)[:MOST_SESSIONS]:
            with suppress(Invalid, OSError):  # One bad file must not hide the others.
                yield self._read(_read_transcript, path)
                yield from self._archives(path.name)

    def _archives(self, session: str) -> Iterator[Recorded]:
        seen = set()
        while (path := archive_path(session)) not in seen and path.exists():
            seen.add(path)
            yield (earlier := self._read(_read_archive, path))
            session = earlier.id

    def _read(self, read: Callable[[Path], Recorded], path: Path) -> Recorded:
        status = path.stat()
        version = (status.st_mtime_ns, status.st_size)
        if path not in self._readings or self._readings[path][0] != version:
            self._readings[path] = version, read(path)
        return self._readings[path][1]

    def _newest(self) -> Path:
        if paths := project_sessions(self.project):
            return paths[0]
        raise NotFound(f"No session was started in {self.project.resolve()}. Name one by its id.")

    def _find(self, name: str) -> Path | None:
        """`None` for a resumed session whose own file is gone, but whose archive is here."""
        start = native_id(name) or name.rpartition(":")[2]
        if self._confined:
            own = project_sessions(self.project)
            found = [path for path in own if native_id(path.name).startswith(start)]
        else:
            found = _as_file(name) or files_named(name)
        if len(found) > 1:
            raise Invalid(f"{name!r} could be {len(found)} sessions. Type more of the id.")
        if not found and (self._confined or not archive_path(name).exists()):
            place = "in this project" if self._confined else "of Claude Code, Codex or pi, or run"
            raise NotFound(f"There is no session {place} with the id {name[:200]!r}.")
        return found[0] if found else None


def _as_file(name: str) -> list[Path]:
    run = data_dir() / name.removeprefix(f"{RUNS}:") / LIVE_SEGMENT
    with suppress(OSError, RuntimeError):
        return [path.absolute() for path in (Path(name).expanduser(), run) if path.is_file()][:1]
    return []


def _read_transcript(path: Path) -> Recorded:
    transcript = read_file(path)
    messages = [entry.message for entry in transcript.entries]
    return Recorded(transcript.id, messages, transcript.title, transcript.forked_from)


def _read_archive(path: Path) -> Recorded:
    return Recorded(*read_archive(path))
