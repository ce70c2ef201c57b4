"""Joins sub-agents to their parents and forks to what they copied, whichever was stored first.

A session is unsettled, which a null `shared_output_tokens` marks, until its calls have been
compared with the others' and summed. So a sync that is killed leaves the rest to the next.
"""

from collections import defaultdict
from datetime import datetime

from django.db import connection
from django.db.models import Exists, OuterRef, Q, Subquery

from explorer.explorations.models import CallRow, SourceSession
from explorer.explorations.sync import totals
from explorer.explorations.sync.turns import take_turn

_BATCH_SESSIONS = 100


def link() -> None:
    _adopt_subagents()
    unsettled = SourceSession.objects.filter(shared_output_tokens=None).order_by()
    waiting = list(unsettled.values_list("pk", flat=True))
    for start in range(0, len(waiting), _BATCH_SESSIONS):
        batch = waiting[start : start + _BATCH_SESSIONS]
        with take_turn():
            changed = _mark_copies(batch)
            totals.sum_calls({*batch, *changed})
            for session in SourceSession.objects.filter(pk__in=changed):
                totals.rank_again(session)
    totals.add_subagents()


def unsettle_copies_of(sessions: list[SourceSession]) -> None:
    """Before they are deleted, so that another holder of their calls comes to count them."""
    holders = CallRow.objects.filter(copy_of__in=sessions).values("session")
    SourceSession.objects.filter(pk__in=holders).update(shared_output_tokens=None)


def _adopt_subagents() -> None:
    sessions = SourceSession.objects.order_by()
    # Two sessions that each name the other would both drop out of every list.
    parents = sessions.filter(public_id=OuterRef("parent_ref")).exclude(
        Q(pk=OuterRef("pk")) | Q(parent_ref=OuterRef("public_id"))
    )
    orphans = sessions.filter(parent=None, parent_ref__in=sessions.values("public_id"))
    if orphans.exists():
        orphans.update(parent=Subquery(parents.values("pk")))


def _mark_copies(batch: list[int]) -> set[int]:
    """Leaves each of these sessions' calls to one holder. Returns the sessions that changed."""
    calls = CallRow.objects.order_by()
    elsewhere = calls.filter(key=OuterRef("key")).exclude(session=OuterRef("session"))
    shared = calls.filter(Exists(elsewhere), session__in=batch).exclude(key="").values("key")
    held = calls.filter(Q(key__in=shared) | Q(copy_of__in=batch))
    rows = list(held.order_by("pk").values_list("pk", "key", "session", "copy_of"))
    sessions = SourceSession.objects.filter(pk__in=held.values("session"))
    ranked = sorted(sessions, key=_claim)
    places = {session.pk: place for place, session in enumerate(ranked)}
    owners: dict[str, int] = {}
    copied: defaultdict[int, list[int]] = defaultdict(list)
    changes = []
    for pk, key, holder, was in sorted(rows, key=lambda row: places[row[2]]):
        owner = owners.setdefault(key, holder)
        if owner != holder:
            copied[holder].append(owner)
        if (now := owner if owner != holder else None) != was:
            changes.append((now, pk, holder))
    with connection.cursor() as cursor:
        statement = "UPDATE explorations_callrow SET copy_of_id = %s WHERE id = %s"
        cursor.executemany(statement, [change[:2] for change in changes])
    for session in ranked:
        origins = copied[session.pk]
        # A file that adds nothing to another is that one under a new name, and no fork.
        is_unlinked = origins and not (session.forked_from or session.parent_ref)
        if is_unlinked and session.call_rows.filter(copy_of=None).exists():
            origin = ranked[places[origins[-1]]].public_id
            SourceSession.objects.filter(pk=session.pk).update(forked_from=origin)
    return {holder for *_, holder in changes}


def _claim(session: SourceSession) -> tuple[bool, bool, datetime, int]:
    """A sort key: the lowest session owns a shared call. Sub-agents and forks come last."""
    return bool(session.parent_ref), bool(session.forked_from), session.updated_at, session.pk
