"""The filters of the session list, read from its query string."""

from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Max
from django.forms import ChoiceField
from django.http import QueryDict

from explorer.explorations.digest_states import STATES
from explorer.explorations.models import RECENT_DAYS, SessionQuerySet, SourceSession
from explorer.web.forms import Address, Flag, Text, Whole, Words

EVERYTHING = "all"
WINDOWS = {"1": "24 hours", "7": "7 days", str(RECENT_DAYS): "30 days", EVERYTHING: "Everything"}
"""The time windows on offer, in the order of their keyboard shortcuts, 1 to 4."""

_ORDERS = {"newest": "Newest first", "cost": "By cost", "fullness": "By fullness"}
_MOST_PROJECTS = 300


class _FiltersForm(Address):
    q = Words()
    days = ChoiceField(choices=WINDOWS, initial=str(RECENT_DAYS))
    project = Text(strip=False)
    tool = Text()
    session = Whole()
    anywhere = Flag()
    digest = ChoiceField(choices=list(zip(STATES, STATES, strict=True)), initial="")
    sort = ChoiceField(choices=_ORDERS, initial="newest")


@dataclass(frozen=True, slots=True)
class Filters:
    query: str = ""
    window: str = str(RECENT_DAYS)
    project: str = ""
    source: str = ""
    session: int | None = None
    """The one session to search in."""
    anywhere: bool = False
    digest: str = ""
    """A key of `STATES`."""
    order: str = "newest"

    @classmethod
    def read(cls, params: QueryDict) -> Self:
        form = _FiltersForm.read(params)
        return cls(
            form.pop("q"), form.pop("days"), source=form.pop("tool"), order=form.pop("sort"), **form
        )

    @property
    def window_label(self) -> str:
        return WINDOWS[self.window]

    @property
    def narrows(self) -> bool:
        """Whether anything but time and the query leaves sessions out."""
        return self != Filters(self.query, self.window, anywhere=self.anywhere, order=self.order)

    def sessions(self, *, ever: bool = False) -> SessionQuerySet:
        """The sessions that pass, sub-agents included. A search ignores the time window."""
        days = None if ever or self.query or self.window == EVERYTHING else int(self.window)
        chosen = SourceSession.objects.matching(days=days, project=self.project, source=self.source)
        if self.query and self.session is not None:
            chosen = chosen.filter(pk=self.session)
        return chosen.filter(STATES[self.digest]) if self.digest else chosen

    def choices(self) -> dict[str, Any]:
        """What `filters.html` offers."""
        stored = SourceSession.objects.matching().order_by()
        used = list(stored.values_list("project", "source").annotate(last=Max("updated_at")))
        used.sort(key=lambda row: row[2], reverse=True)
        projects = list(dict.fromkeys(filter(None, [self.project, *(row[0] for row in used)])))
        return {
            "windows": WINDOWS,
            "orders": _ORDERS,
            "projects": _labelled(projects[:_MOST_PROJECTS]),
            "tools": sorted(filter(None, {self.source, *(row[1] for row in used)})),
        }


def _labelled(projects: list[str]) -> list[tuple[str, str]]:
    """Each path with its last part, or with all of itself where that would be ambiguous."""
    names = [SourceSession(project=project).project_name for project in projects]
    labels = (n if n and names.count(n) == 1 else p for p, n in zip(projects, names, strict=True))
    return sorted(zip(projects, labels, strict=True), key=lambda pair: pair[1].casefold())
