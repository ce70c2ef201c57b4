"""Lists, finds and gathers Explorations, saved or inferred, by what a user types."""

from collections.abc import Iterable
from contextlib import suppress

from explorer.common.errors import Invalid
from explorer.explorations.exploration import Exploration
from explorer.explorations.inferred import infer_groups
from explorer.explorations.lookup import resolve
from explorer.explorations.models import SourceSession
from explorer.explorations.projection import sessions_in
from explorer.explorations.saved.manifest import ManifestError
from explorer.explorations.saved.membership import all_saved
from explorer.explorations.saved.store import SavedExplorationStore, UnknownExploration
from explorer.explorations.search.rounds import from_search

_INFERRED_ID = "exp-virtual-"


def saved_in(project: str | None) -> tuple[list[Exploration], list[ManifestError]]:
    """The saved Explorations of one project or of all, and the broken manifests."""
    return _store(project).scan() if project else all_saved()


def inferred_in(project: str | None) -> list[Exploration]:
    sessions = sessions_in(project) if project else SourceSession.objects.matching()
    return [group.exploration for group in infer_groups(sessions.top_level())]


def find_exploration(name: str, project: str | None) -> Exploration:
    """Looks in the named project; with none, in this folder and then in every known project."""
    if name.startswith(_INFERRED_ID):
        return _by_id(name)
    found = []
    try:
        return _store(project or ".").get(name)
    except UnknownExploration:
        others = set() if project else {each.project for each in all_saved()[0] if each.project}
        for folder in sorted(others):
            with suppress(UnknownExploration):
                found.append(SavedExplorationStore(folder).get(name))
        if not found:
            raise
    if len(found) > 1:
        folders = ", ".join(str(each.project) for each in found)
        raise Invalid(f"Several projects have {name!r}: {folders}. Add --project.")
    return found[0]


def gather(ids: Iterable[str], search: str | None) -> Exploration:
    """The sessions and inferred groupings with these ids, and the sessions that mention a text."""
    members = [member for name in ids for member in _by_id(name).members]
    if search:
        members += from_search(search, SourceSession.objects.matching()).members
    if not members:
        raise Invalid(
            "No session mentions that, so nothing was saved."
            if search
            else "Name its sessions: give their ids, or --search TEXT."
        )
    return Exploration("", tuple(members))


def _by_id(name: str) -> Exploration:
    if not name.startswith(_INFERRED_ID):
        return Exploration.of([resolve(name)], name)
    if found := next((each for each in inferred_in(None) if each.id == name), None):
        return found
    raise UnknownExploration(f"There is no grouping {name!r} now. See `list --inferred`.")


def _store(project: str) -> SavedExplorationStore:
    if not (store := SavedExplorationStore(project)).project.is_dir():
        raise Invalid(f"{project} is not a folder. Name the project's folder.")
    return store
