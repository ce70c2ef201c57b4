"""Search results by session, so that one long session does not crowd the others out."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from django.db.models import QuerySet

from explorer.explorations.exploration import Exploration
from explorer.explorations.models import SourceSession
from explorer.explorations.search.full_text import Hit, search

MOST_MEMBERS = 100

_HITS_A_ROUND = 160
_SESSIONS_A_ROUND = 25


@dataclass(frozen=True, slots=True)
class Found:
    session: SourceSession
    hits: list[Hit]
    """The session's best hits only."""


@dataclass(frozen=True, slots=True)
class Round:
    found: list[Found]
    cursor: int | None
    """Where the next round starts; `None` after the last."""


def rounds(
    text: str,
    within: QuerySet[SourceSession],
    *,
    before: int | None = None,
    seen: Collection[int] = (),
    anywhere: bool = False,
) -> Iterator[Round]:
    """One search after another, each leaving out the sessions that were found before."""
    passed = set(seen)
    while True:
        rest = within.exclude(pk__in=passed)
        hits = search(text, within=rest, limit=_HITS_A_ROUND, before=before, anywhere=anywhere)
        found: dict[int, Found] = {}
        before = hits[-1].cursor if len(hits) == _HITS_A_ROUND else None
        for index, hit in enumerate(hits):
            if hit.session.pk not in found and len(found) == _SESSIONS_A_ROUND:
                before = hits[index - 1].cursor
                break
            found.setdefault(hit.session.pk, Found(hit.session, [])).hits.append(hit)
        passed.update(found)
        yield Round(list(found.values()), before)
        if before is None:
            return


def from_search(
    text: str, within: QuerySet[SourceSession], *, anywhere: bool = False
) -> Exploration:
    """The virtual Exploration of the sessions that mention this."""
    found = chain.from_iterable(each.found for each in rounds(text, within, anywhere=anywhere))
    sessions = [each.session for each in islice(found, MOST_MEMBERS + 1)]
    reasons = [f"mentions “{text}”"]
    if len(sessions) > MOST_MEMBERS:
        reasons.append(f"only the best {MOST_MEMBERS} matches")
    return Exploration.of(sessions[:MOST_MEMBERS], text, reasons=reasons)
