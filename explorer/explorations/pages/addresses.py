"""How a page's address names an Exploration, whatever its kind."""

from pathlib import Path

from django.http import QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from explorer.common.errors import NotFound
from explorer.explorations.exploration import Exploration, Kind
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.filters import Filters
from explorer.explorations.saved.membership import known_folders
from explorer.explorations.saved.store import NAME_LENGTH, SavedExplorationStore
from explorer.explorations.search.rounds import from_search
from explorer.web.forms import Address, Keys, Text, Texts


class _AddressForm(Address):
    of = Keys()
    name = Text(strip=False)
    why = Texts()


def query_of(exploration: Exploration) -> str:
    """The query string that `exploration_at` reads back."""
    if exploration.path:
        return urlencode({"in": str(exploration.project), "saved": exploration.path.name})
    ids = [member.source_session_id for member in exploration.members]
    rows = SourceSession.objects.filter(public_id__in=ids).values_list("pk", flat=True)
    members = "-".join(map(str, rows.order_by("pk")))
    return urlencode({"of": members, "name": exploration.name, "why": exploration.reasons}, True)


def url_of(exploration: Exploration) -> str:
    return f"{reverse('explorations:exploration')}?{query_of(exploration)}"


def exploration_at(params: QueryDict) -> Exploration:
    """A saved one (`in`, `saved`), some sessions (`of`, `name`), or a search (`q`, filters)."""
    if "saved" in params:
        return _saved(Path(params.get("in", "")), params.get("saved", ""))
    if "of" not in params and (filters := Filters.read(params)).query:
        return from_search(filters.query, filters.sessions(), anywhere=filters.anywhere)
    form = _AddressForm.read(params)
    sessions = list(SourceSession.objects.filter(pk__in=form["of"]).order_by("started_at", "pk"))
    if not sessions:
        raise NotFound("No such Exploration. Its sessions may have been removed from the store.")
    name, reasons = form["name"][:NAME_LENGTH] or sessions[0].title, form["why"]
    kind: Kind = "virtual" if len(sessions) > 1 or reasons else "default"
    return Exploration.of(sessions, name, kind=kind, reasons=reasons)


def _saved(project: Path, name: str) -> Exploration:
    """A saved Exploration, which must be in one of the known project folders."""
    known = known_folders()
    if project not in known and project not in {folder.resolve() for folder in known}:
        raise NotFound("No such Exploration: that folder is not one of your projects.")
    return SavedExplorationStore(project).get(name)
