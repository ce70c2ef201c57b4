"""Joins sub-agents to their parents and forks to what they copied, whichever was stored first."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from django.db import connection, transaction
from django.db.models import OuterRef, Q, Subquery

from explorer.explorations.models import SourceSession


def link() -> None:
    _adopt_subagents()
    _settle_forks()


def _adopt_subagents() -> None:
    sessions = SourceSession.objects.order_by()
    # Two sessions that each name the other would both drop out of every list.
    parents = sessions.filter(public_id=OuterRef("parent_ref")).exclude(
        Q(pk=OuterRef("pk")) | Q(parent_ref=OuterRef("public_id"))
    )
    orphans = sessions.filter(parent=None, parent_ref__in=sessions.values("public_id"))
    if orphans.exists():
        orphans.update(parent=Subquery(parents.values("pk")))


def _settle_forks() -> None:
    sessions = SourceSession.objects.order_by("lineage", "updated_at", "pk")
    unsettled = sessions.filter(shared_output_tokens=None).values("lineage")
    members = sessions.filter(lineage__in=unsettled).values(
        "lineage", "pk", "public_id", "forked_from", "reply_tokens"
    )
    families = groupby(members.iterator(200), key=lambda member: member["lineage"])
    if changes := [change for _, family in families for change in _shares(family)]:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE explorations_sourcesession"
                " SET shared_output_tokens = %s, forked_from = %s WHERE id = %s",
                changes,
            )


def _shares(family: Iterable[Any]) -> Iterator[tuple[int, str, int]]:
    """For sessions that begin with the same reply: the tokens that each copied, and from whom."""
    owners: dict[str, str] = {}
    # One that names its origin is a copy, however the times fall.
    for member in sorted(family, key=lambda member: bool(member["forked_from"])):
        replies = member["reply_tokens"]
        copied = [reply for reply in replies if reply in owners]
        origin = member["forked_from"] or (owners[copied[-1]] if copied else "")
        yield sum(replies[reply] for reply in copied), origin, member["pk"]
        for reply in replies:
            owners.setdefault(reply, member["public_id"])
