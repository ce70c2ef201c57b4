"""Full-text search: the index finds candidates, and each is then checked against its text."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet

from compaction.context.json_values import Json
from explorer.explorations.models import SourceSession
from explorer.explorations.search.query import Query, Tier, marked

_BEFORE, _AFTER, _LONGEST_MATCH = 60, 160, 300
_MOST_TIERS = 4
_COLUMNS = "e.id, e.session_id, e.position, e.beat, e.role, e.kind, e.text, e.extra"


@dataclass(frozen=True, slots=True)
class Hit:
    session: SourceSession
    position: int
    beat: int
    role: str
    kind: str
    snippet: str
    """One line of plain text, not HTML."""
    ranges: tuple[tuple[int, int], ...]
    """The start and end of each match in the snippet."""
    cursor: int
    """Its row and its tier. Pass the last hit's as `before` for the next page."""

    @property
    def tier(self) -> int:
        """0 if it holds the query as typed. The looser the match, the higher."""
        return self.cursor % _MOST_TIERS

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        return marked(self.snippet, self.ranges)

    def to_json(self) -> Json:
        return {
            "sessionId": self.session.public_id,
            "source": self.session.source,
            "title": self.session.title,
            "beat": self.beat,
            "position": self.position,
            "role": self.role,
            "snippet": self.snippet,
            "ranges": self.ranges,
        }


def search(
    text: str,
    *,
    within: QuerySet[SourceSession] | None = None,
    limit: int = 50,
    before: int | None = None,
    anywhere: bool = False,
) -> list[Hit]:
    """The messages that hold every term, the best first. Any text is a query.

    `Query.tiers` says which are best. Among equals, the most recently stored come first.
    A term is found from the start of a word: `compact` finds `compaction`. With `anywhere` it is
    found inside words too, by reading every message, as a query of pure punctuation must.
    `within` is a filter such as `SourceSession.objects.matching(days=30)`.
    """
    query = Query.parse(text)
    if not query.terms:
        return []
    try:
        with closing(connection.cursor()) as cursor:
            rows = list(islice(_ranked(cursor, query, within, before, anywhere), limit))
    except EmptyResultSet:
        return []
    sessions = SourceSession.objects.matching().in_bulk({row[1] for row in rows})
    return [
        Hit(sessions[session], position, beat, role, kind, line, tuple(query.ranges(line)), key)
        for key, session, position, beat, role, kind, line in rows
        if session in sessions
    ]


def _ranked(
    cursor: CursorWrapper,
    query: Query,
    within: QuerySet[SourceSession] | None,
    before: int | None,
    anywhere: bool,
) -> Iterator[tuple[Any, ...]]:
    last_row, first_tier = (None, 0) if before is None else divmod(before, _MOST_TIERS)
    for number, tier in list(enumerate(query.tiers(anywhere=anywhere)))[first_tier:]:
        cursor.execute(*_statement(query, tier, within, last_row if number == first_tier else None))
        for row, *columns, text, extra in iter(cursor.fetchone, None):
            if _holds(body := f"{text}\n{extra}", query, tier):
                yield row * _MOST_TIERS + number, *columns, _snippet(body, query)


def _statement(
    query: Query, tier: Tier, within: QuerySet[SourceSession] | None, before: int | None
) -> tuple[str, list[Any]]:
    conditions: list[str] = []
    parameters: list[Any] = []
    if tier.expression:
        key = "s.rowid"
        tables = "explorations_search s CROSS JOIN explorations_entryrow e ON e.id = s.rowid"
        conditions.append("explorations_search MATCH %s")
        parameters.append(tier.expression)
    else:
        key, tables = "e.id", "explorations_entryrow e"
    if before is not None:
        conditions.append(f"{key} < %s")
        parameters.append(before)
    if within is not None:
        chosen, values = within.order_by().values("pk").query.sql_with_params()
        conditions.append(f"+e.session_id IN ({chosen})")  # the + keeps the newest-first walk
        parameters += values
    for piece in _sieve(query, indexed=key != "e.id"):
        test = "instr({}, %s)" if piece.lower() == piece.upper() else "instr(lower({}), %s)"
        conditions.append(f"({test.format('e.text')} OR {test.format('e.extra')})")
        parameters += [piece.lower()] * 2
    where = " AND ".join(conditions) or "1"
    return f"SELECT {_COLUMNS} FROM {tables} WHERE {where} ORDER BY {key} DESC", parameters


def _sieve(query: Query, *, indexed: bool) -> list[str]:
    """Substrings that a match must hold, by which SQLite rules messages out cheaply.

    It folds the case of ASCII only, and the index has already vouched for plain words.
    """
    pieces = [piece for term in query.terms for piece in term.split()]
    foldable = [piece for piece in pieces if piece.isascii() or piece.lower() == piece.upper()]
    return [piece for piece in foldable if not (indexed and piece.isalnum())][:8]


def _holds(body: str, query: Query, tier: Tier) -> bool:
    if tier.is_verbatim is not None and tier.is_verbatim != bool(query.verbatim.search(body)):
        return False
    return all(pattern.search(body) for pattern in query.patterns)


def _snippet(body: str, query: Query) -> str:
    match = query.best(body)
    assert match
    start = max(match.start - _BEFORE, 0)
    end = min(match.end, match.start + _LONGEST_MATCH) + _AFTER
    line = " ".join(body[start:end].split())
    return "…" * (start > 0) + line + "…" * bool(body[end : end + 9].strip())
