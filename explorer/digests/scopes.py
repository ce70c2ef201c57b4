"""What a question is asked of: everything, or one Exploration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from django.db.models import Q, QuerySet

from explorer.common.errors import NotFound, Refusal
from explorer.explorations.lookup import UnknownSession, resolve
from explorer.explorations.models import SourceSession
from explorer.explorations.saved.membership import all_saved, sessions_of


@dataclass(frozen=True, slots=True)
class Scope:
    sessions: QuerySet[SourceSession]
    name: str = ""
    """The Exploration's name; empty when the scope is every session."""

    @classmethod
    def of(cls, members: Sequence[SourceSession], name: str) -> Self:
        """The members and their sub-agents."""
        keys = [session.pk for session in members]
        return cls(
            SourceSession.objects.matching().filter(Q(pk__in=keys) | Q(parent__in=keys)), name
        )


def find_scope(name: str) -> Scope:
    """A saved Exploration by its name, id or manifest, or a session as its own Exploration."""
    if not name:
        return Scope(SourceSession.objects.matching())
    saved, _ = all_saved()
    named = [
        each
        for each in saved
        if name in (each.id, str(each.path)) or each.name.casefold() == name.casefold()
    ]
    if len(named) > 1:
        raise Refusal(
            f"{name!r} could be {' or '.join(str(e.path) for e in named)}. Give the path."
        )
    if named:
        return Scope.of(sessions_of(named[0]), named[0].name)
    try:
        session = resolve(name)
    except UnknownSession as error:
        names = ", ".join(repr(each.name) for each in saved[:10]) or "none"
        raise NotFound(f"{error} Saved Explorations: {names}.") from error
    return Scope.of([session], session.title or session.public_id)
