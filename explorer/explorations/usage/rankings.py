"""The costliest sessions, cache breaks and files of a Scope."""

from dataclasses import dataclass
from typing import NamedTuple, Self, cast

from django.db.models import Count, F
from django.db.models import Sum as SqlSum
from django.db.models.functions import Coalesce

from compaction.context.json_values import Json, known
from explorer.explorations.models import BreakRow, FileRow, SourceSession, UsageRow
from explorer.explorations.usage.scope import Scope
from explorer.usage.breaks import Cause, reason_of

_SHOWN = 10


class Ranked(NamedTuple):
    label: str
    detail: str
    tokens: int | None
    usd: float | None
    session: SourceSession | None = None
    position: int | None = None


@dataclass(frozen=True, slots=True)
class Rankings:
    sessions: list[Ranked]
    """Each with its own sub-agents. The tokens are all its input."""
    breaks: list[tuple[Cause, Ranked]]
    files: list[Ranked]
    """The detail is the project's folder."""
    break_count: int
    break_tokens: int
    break_usd: float | None

    @classmethod
    def of(cls, scope: Scope) -> Self:
        breaks = scope.rows(BreakRow)
        sums = breaks.aggregate(
            count=Count("pk"), tokens=SqlSum("tokens", default=0), usd=SqlSum("extra_usd")
        )
        return cls(_sessions(scope), _breaks(scope), _files(scope), *sums.values())

    def to_json(self) -> Json:
        def about(ranked: Ranked) -> Json:
            return known(sessionId=ranked.session and ranked.session.public_id, title=ranked.label)

        return {
            "cacheBreaks": known(
                count=self.break_count, tokens=self.break_tokens, extraCostUsd=self.break_usd
            ),
            "costliestSessions": [
                about(each) | known(promptTokens=each.tokens, costUsd=each.usd)
                for each in self.sessions
            ],
            "costliestBreaks": [
                about(each)
                | known(
                    cause=cause, position=each.position, tokens=each.tokens, extraCostUsd=each.usd
                )
                for cause, each in self.breaks
            ],
            "costliestFiles": [
                known(path=path, project=project or None, carriedTokens=tokens, costUsdEstimate=usd)
                for path, project, tokens, usd, *_ in self.files
            ],
        }


def _sessions(scope: Scope) -> list[Ranked]:
    rows = scope.rows(UsageRow).annotate(top=Coalesce("session__parent", "session"))
    summed = rows.values_list("top").annotate(tokens=SqlSum("prompt"), usd=SqlSum("cost_usd"))
    best = list(summed.order_by("-usd", "-tokens")[:_SHOWN])
    sessions = SourceSession.objects.in_bulk([pk for pk, *_ in best])
    return [
        Ranked(_title(sessions[pk]), sessions[pk].project_name, tokens, usd, sessions[pk])
        for pk, tokens, usd in best
    ]


def _breaks(scope: Scope) -> list[tuple[Cause, Ranked]]:
    best = scope.rows(BreakRow).order_by("-extra_usd", "-tokens")[:_SHOWN]
    found = []
    for row in best.prefetch_related("session"):
        cause, session = cast("Cause", row.cause), row.session
        reason = reason_of(cause, at_prompt=row.at_prompt)
        figures = row.tokens, row.extra_usd
        found.append((cause, Ranked(_title(session), reason, *figures, session, row.position)))
    return found


def _files(scope: Scope) -> list[Ranked]:
    rows = scope.rows(FileRow).values_list("project", "path")
    summed = rows.annotate(tokens=SqlSum("carried"), usd=SqlSum("cost_usd"))
    best = summed.order_by(F("usd").desc(), "-tokens")[:_SHOWN]
    return [Ranked(path, project, tokens, usd) for project, path, tokens, usd in best]


def _title(session: SourceSession) -> str:
    return session.title or "Untitled"
