"""Saved Explorations: one manifest each, in a project's `.umwelten/explorations`. No database."""

import builtins
import json
import os
import re
import threading
import unicodedata
import uuid
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats.fields import mapping
from explorer.common.atomic import write_atomically
from explorer.common.errors import Invalid, NotFound
from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.saved.manifest import VERSION, ManifestError, read_manifest

NAME_LENGTH = 200

_SLUG_LENGTH = 56  # at four bytes a character, still a valid file name
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_writing = threading.RLock()


class UnknownExploration(NotFound, LookupError):
    pass


class SavedExplorationStore:
    """Every change starts from the file as it is now, so edits made by hand survive.

    A `name` argument is an Exploration's name, its file's name or its id.
    """

    def __init__(self, project_path: str | os.PathLike[str]):
        self.project = Path(project_path).expanduser().resolve()
        self.folder = self.project / ".umwelten" / "explorations"

    def scan(self) -> tuple[builtins.list[Exploration], builtins.list[ManifestError]]:
        """The Explorations, newest first, and the manifests that are broken."""
        found, broken = [], []
        for path in sorted(self.folder.glob("[!.]*.[jJ][sS][oO][nN]")):
            try:
                found.append(read_manifest(path).exploration)
            except ManifestError as error:
                broken.append(error)
        return newest_first(found), broken

    def list(self) -> builtins.list[Exploration]:
        """Newest first. A broken manifest is left out, with a warning that names its line."""
        found, broken = self.scan()
        for error in broken:
            warnings.warn(str(error), stacklevel=2)
        return found

    def get(self, name: str) -> Exploration:
        """Raises UnknownExploration, or ManifestError if its file is broken."""
        found, broken = self.scan()
        by_file = {each.path.name: each for each in found if each.path}
        by_id = {each.id: each for each in found if each.id}
        exploration = by_file.get(name) or _named(found, name) or by_file.get(f"{name}.json")
        if exploration := exploration or by_id.get(name):
            return exploration
        for error in broken:
            if name == error.path.name or error.path.stem in (name, _slug(name)):
                raise error
        names = ", ".join(repr(each.name) for each in found[:10]) or "none"
        maybe = "".join(f" It may be in a broken manifest: {error}" for error in broken[:1])
        raise UnknownExploration(
            f"{self.project} has no Exploration {name!r}. It has: {names}.{maybe}"
        )

    def save(self, exploration: Exploration, name: str | None = None) -> Exploration:
        """Saves it under this name or its own. If the name is taken, its members join that one."""
        name = _checked(exploration.name if name is None else name)
        if not self.project.is_dir():
            raise Invalid(f"{self.project} is not a folder. Name the project's folder.")
        with _writing:
            found, broken = self.scan()
            if (namesake := _named(found, name)) and namesake.path:
                return self.add(namesake.path.name, exploration.members)
            for error in broken:
                if error.path.stem == _slug(name):
                    raise error
            self.folder.mkdir(parents=True, exist_ok=True)
            document = {
                "version": VERSION,
                "id": f"exp-saved-{uuid.uuid4()}",
                "name": name,
                "saved": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
                "members": self._new_members(exploration.members, known=()),
            }
            return _write(self._free_path(_slug(name)), document)

    def add(self, name: str, members: Iterable[Member]) -> Exploration:
        """Adds those that it does not have yet."""
        with _writing:
            manifest = read_manifest(path := self._path_of(name))
            if not (added := self._new_members(members, known=manifest.exploration.members)):
                return manifest.exploration
            manifest.document["members"] += added
            return _write(path, manifest.document)

    def remove(self, name: str, source_session_id: str) -> Exploration:
        """Takes one member out. The session itself is not touched."""
        with _writing:
            manifest = read_manifest(path := self._path_of(name))
            pairs = zip(manifest.document["members"], manifest.exploration.members, strict=True)
            leaving = self._whole_id(source_session_id)
            staying = [e for e, m in pairs if self._whole_id(m.source_session_id) != leaving]
            return _write(path, manifest.document | {"members": staying})

    def replace(self, name: str, source_session_id: str, member: Member) -> Exploration:
        """Has a member name another session. It keeps its place and its other fields."""
        with _writing:
            manifest = read_manifest(path := self._path_of(name))
            entries = manifest.document["members"]
            for index, old in enumerate(manifest.exploration.members):
                if old.source_session_id == source_session_id:
                    entries[index] = member.to_json() | mapping(entries[index])
                    entries[index]["sourceSessionId"] = member.source_session_id
            return _write(path, manifest.document)

    def delete(self, name: str) -> None:
        with _writing:
            self._path_of(name).unlink()

    def _whole_id(self, source_session_id: str) -> str:
        """With no database to tell what a short id stands for, it stands for itself."""
        return source_session_id

    def _new_members(
        self, members: Iterable[Member], known: Iterable[Member]
    ) -> builtins.list[Json]:
        taken = {self._whole_id(member.source_session_id) for member in known}
        by_id = {self._whole_id(member.source_session_id): member for member in members}
        return [member.to_json() for key, member in by_id.items() if key not in taken]

    def _path_of(self, name: str) -> Path:
        path = self.get(name).path
        assert path is not None
        return path

    def _free_path(self, slug: str) -> Path:
        """An unused path for a manifest. Two names can share a slug, as C++ and C# do."""
        paths = (self.folder / f"{slug}{f'-{n}' * (n > 1)}.json" for n in count(1))
        return next(path for path in paths if not os.path.lexists(path))


def newest_first(explorations: Iterable[Exploration]) -> list[Exploration]:
    never = datetime.min.replace(tzinfo=UTC)
    return sorted(explorations, key=lambda each: each.saved or never, reverse=True)


def _checked(name: str) -> str:
    name = " ".join(name.replace("\0", " ").encode(errors="replace").decode().split())
    if not name:
        raise Invalid("An Exploration needs a name to be saved. Type one.")
    if len(name) > NAME_LENGTH:
        raise Invalid(f"A name can have {NAME_LENGTH} characters at most. Shorten it.")
    return name


def _named(explorations: Iterable[Exploration], name: str) -> Exploration | None:
    return next((each for each in explorations if _folded(each.name) == _folded(name)), None)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _slug(name: str) -> str:
    """Letters, digits and dashes only, so that no name can lead out of the folder."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in _folded(name))
    slug = "-".join("".join(kept).split())[:_SLUG_LENGTH].rstrip("-") or "exploration"
    return f"{slug}-exploration" if _WINDOWS_DEVICE.fullmatch(slug) else slug


def _write(path: Path, document: Json) -> Exploration:
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    write_atomically(path, text.encode(errors="backslashreplace"))
    return read_manifest(path).exploration
