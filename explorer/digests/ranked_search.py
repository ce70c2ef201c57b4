"""Ranked search over Digests. SQLite scores them, and says what each term matched."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from compaction.context.json_values import Json, known
from explorer.digests.models import Digest, searchable
from explorer.digests.words import COMMON, words
from explorer.explorations.models import SourceSession
from explorer.explorations.search.query import Query

WEIGHTS = {
    "exact tag": 10,
    "partial tag": 7,
    "topic": 5,
    "summary or learnings": 3,
    "tool": 2,
    "first prompt": 1,
}
RECENCY_BONUS, RECENCY_DAYS = 5, 30
SUCCESS_BONUS = 2

_MOST_TERMS = 12
_SHORTEST_PART = 3
_AGE = "(julianday(%s) - julianday(s.updated_at))"
_RECENCY = f"{RECENCY_BONUS} * (1 - min(max({_AGE} / {RECENCY_DAYS}, 0), 1))"
# One bit for each weight, in their order. A tag is exact or partial, never both.
_MATCHES = """
    CASE WHEN NOT instr(tag_words, %s) THEN 0
         WHEN instr(tag_words, %s) OR instr(tag_words, %s) THEN 1 ELSE 2 END
    + 4 * (instr(topic_words, %s) > 0)
    + 8 * (session_id IN (SELECT rowid FROM digests_words WHERE summary_words MATCH %s))
    + 16 * (instr(tool_words, %s) > 0)
    + 32 * (session_id IN (SELECT rowid FROM digests_words WHERE prompt_words MATCH %s))
"""


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str
    points: float
    term: str = ""

    def __str__(self) -> str:
        return f"+{self.points:g} {self.kind}" + (f" “{self.term}”" if self.term else "")

    def to_json(self) -> Json:
        return known(kind=self.kind, term=self.term or None, points=self.points)


@dataclass(frozen=True, slots=True)
class Ranked:
    digest: Digest
    reasons: tuple[Reason, ...]

    @property
    def score(self) -> float:
        return round(sum(reason.points for reason in self.reasons), 2)

    def to_json(self) -> Json:
        return self.digest.session.to_json() | {
            "score": self.score,
            "reasons": [reason.to_json() for reason in self.reasons],
            "digest": self.digest.to_json(),
        }


def rank(
    query: str,
    *,
    tags: Sequence[str] = (),
    solution_type: str = "",
    within: QuerySet[SourceSession] | None = None,
    limit: int = 20,
    now: datetime | None = None,
) -> list[Ranked]:
    """The best Digests that match any term and have all the tags. Filters alone match too."""
    terms = _terms(query)
    if not terms and (query.strip() or not (tags or solution_type)):
        return []
    if within is not None and within.query.is_empty():
        return []
    sql, parameters = _statement(terms, tags, solution_type, within)
    with connection.cursor() as cursor:
        cursor.execute(sql, [(now or timezone.now()).isoformat(), *parameters, limit])
        best = cursor.fetchall()
    digests = Digest.objects.select_related("session")
    found = digests.in_bulk([row[0] for row in best])
    return [Ranked(found[row[0]], _reasons(terms, row)) for row in best if row[0] in found]


def _terms(query: str) -> dict[str, str]:
    """Each search term, mapped to how it was typed. Common words count only on their own."""
    terms = {" ".join(found): term for term in Query.parse(query).terms if (found := words(term))}
    telling = [term for term in terms if term not in COMMON] or list(terms)
    return {term: terms[term] for term in telling[:_MOST_TERMS]}


def _statement(
    terms: dict[str, str],
    tags: Sequence[str],
    solution_type: str,
    within: QuerySet[SourceSession] | None,
) -> tuple[str, list[Any]]:
    """The ranking SQL and its parameters, which need the time before them and the limit after.

    A row holds a session's key, its recency and success bonuses, and each term's match bits.
    """
    columns, conditions = ["session_id", f"{SUCCESS_BONUS} * (success = 'yes') AS bonus"], ["1"]
    parameters: list[Any] = []
    names = [f"term_{position}" for position in range(len(terms))]
    for name, term in zip(names, terms, strict=True):
        # "go" is in "django" and starts "good", so a short term must be a whole word.
        is_long = len(term) >= _SHORTEST_PART
        start, part = (f" {term}", term) if is_long else (f" {term} ",) * 2
        phrase = f'"{term}"' + "*" * is_long
        columns.append(f"{_MATCHES} AS {name}")
        parameters += [part, searchable(term), searchable(" ".join(terms))]
        parameters += [start, phrase, part, phrase]
    conditions += ["instr(tag_words, %s)"] * len(tags)
    parameters += [searchable(tag) for tag in tags]
    if solution_type:
        conditions.append("solution_type = %s")
        parameters.append(solution_type)
    if within is not None:
        chosen, values = within.order_by().values("pk").query.sql_with_params()
        conditions.append(f"+session_id IN ({chosen})")
        parameters += values
    weighed = [(1 << position, weight) for position, weight in enumerate(WEIGHTS.values())]
    points = [f"({name} & {bit} > 0) * {weight}" for name in names for bit, weight in weighed]
    # The OFFSET keeps SQLite from flattening the inner query and working out each term again.
    sql = f"""
        SELECT {", ".join(["s.id", f"{_RECENCY} AS recency", "bonus", *names])}
        FROM (
            SELECT {", ".join(columns)} FROM digests_digest INDEXED BY digest_ranking
            WHERE {" AND ".join(conditions)} LIMIT -1 OFFSET 0
        ) CROSS JOIN explorations_sourcesession s ON s.id = session_id
        WHERE ({" OR ".join(names) or "1"}) AND s.entry_count > 0
        ORDER BY {" + ".join([*points, "bonus", "recency"])} DESC, s.updated_at DESC LIMIT %s
    """
    return sql, parameters


def _reasons(terms: dict[str, str], row: tuple[Any, ...]) -> tuple[Reason, ...]:
    _, recency, success, *matches = row
    reasons = [
        Reason(kind, weight, typed)
        for typed, bits in zip(terms.values(), matches, strict=True)
        for position, (kind, weight) in enumerate(WEIGHTS.items())
        if bits >> position & 1
    ]
    bonuses = Reason("recency", round(recency, 2)), Reason("success", success)
    return (*reasons, *(bonus for bonus in bonuses if bonus.points))
