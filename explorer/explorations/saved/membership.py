"""Finds the stored sessions that a manifest names, and the folders that hold manifests."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.common.errors import Refusal
from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.lookup import sessions_named
from explorer.explorations.models import SourceSession
from explorer.explorations.saved.manifest import ManifestError
from explorer.explorations.saved.store import SavedExplorationStore, newest_first
from explorer.runs.models import Preference
from explorer.runs.store.setups import remember

_FOLDERS = "exploration_folders"


class _Store(SavedExplorationStore):
    def _whole_id(self, source_session_id: str) -> str:
        session = _by_short_id(source_session_id)
        return session.public_id if session else source_session_id


def store_in(project: str | Path) -> SavedExplorationStore:
    """A store that knows a short id and the whole one for the same member."""
    return _Store(project)


def members_of(exploration: Exploration) -> list[tuple[Member, SourceSession | None]]:
    """Each member with its session, or `None` if that is missing or the id fits several."""
    ids = [member.source_session_id for member in exploration.members]
    exact = SourceSession.objects.in_bulk(ids, field_name="public_id")
    return [
        (member, exact.get(member.source_session_id) or _by_short_id(member.source_session_id))
        for member in exploration.members
    ]


def sessions_of(exploration: Exploration) -> list[SourceSession]:
    """The sessions that are not missing, each once, oldest first."""
    present = {session for _, session in members_of(exploration) if session}
    return sorted(present, key=lambda session: (session.started_at, session.pk))


def save_in(project: str | Path, exploration: Exploration, name: str) -> Exploration:
    """Saves an Exploration, and remembers the folder so that `all_saved` finds it."""
    store = store_in(project)
    with writing_manifest():
        saved = store.save(exploration, name)
    remember(**{_FOLDERS: sorted({*_remembered(), str(store.project)})})
    return saved


@contextmanager
def writing_manifest() -> Iterator[None]:
    """Explains the OSError of a `SavedExplorationStore` that cannot write."""
    try:
        yield
    except OSError as error:
        reason = f"Cannot write {error.filename or 'the manifest'}: {error.strerror}."
        raise Refusal(f"{reason} Make its folder writable, or choose another project.") from error


def all_saved() -> tuple[list[Exploration], list[ManifestError]]:
    """The saved Explorations of every known folder, newest first, and the broken manifests."""
    stores = {store.folder: store for store in map(SavedExplorationStore, _with_manifests())}
    scans = [store.scan() for store in stores.values()]
    broken = [error for _, errors in scans for error in errors]
    return newest_first(each for found, _ in scans for each in found), broken


def known_folders() -> set[Path]:
    """The sessions' projects and the folders above them, and wherever one was saved before."""
    projects = SourceSession.objects.order_by().values_list("project", flat=True).distinct()
    local = on_this_machine(projects)
    above = {parent for project in local for parent in project.parents}
    return {*local, *above, *map(Path, _remembered()), Path.cwd(), Path.home()}


def folders_for(sessions: Iterable[SourceSession]) -> list[Path]:
    """Where an Exploration of these could be saved, the likeliest first."""
    projects = on_this_machine(session.project for session in sessions)
    return list(dict.fromkeys(filter(os.path.isdir, [*projects, Path.cwd(), Path.home()])))


def _with_manifests() -> list[Path]:
    marks = (folder / ".umwelten" for folder in known_folders())
    return sorted(mark.parent for mark in filter(os.path.isdir, marks))


def on_this_machine(projects: Iterable[str]) -> list[Path]:
    """The absolute, local paths among these. On Windows, opening a share logs in to it."""
    paths = (Path(project) for project in projects if not set(project[:2]) <= set("/\\"))
    return [path for path in paths if path.is_absolute()]


def _remembered() -> list[str]:
    return Preference.objects.filter(key=_FOLDERS).values_list("value", flat=True).first() or []


def _by_short_id(name: str) -> SourceSession | None:
    found = sessions_named(name)
    return found[0] if len(found) == 1 else None
