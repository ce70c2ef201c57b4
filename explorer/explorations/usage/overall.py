"""The report across sessions. No call is counted twice, and days are those of UTC."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from django.db.models import F, Q
from django.db.models import Sum as SqlSum

from compaction.context.json_values import Json, known
from explorer.explorations.models import UsageRow
from explorer.explorations.usage.rankings import Rankings
from explorer.explorations.usage.scope import Scope
from explorer.usage.report import Report
from explorer.usage.sums import Sum
from explorer.usage.totals import Totals

Grouping = Literal["day", "project", "model", "tool"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)

_SUMS = {
    "calls": SqlSum("calls"),
    "prompt": SqlSum("prompt"),
    "cache_reported": SqlSum("cache_reported"),
    "cached": SqlSum("cached"),
    "cache_write": SqlSum("cache_write"),
    "output": SqlSum("output"),
    "cost": SqlSum("cost_usd"),
    "unpriced": SqlSum("unpriced_calls"),
    "uncounted": SqlSum("calls", filter=Q(prompt=None)),
    "unreported": SqlSum("calls", filter=Q(cached=None)),
    "unanswered": SqlSum("calls", filter=Q(output=None)),
}


class _Cell(NamedTuple):
    """The calls of one day, project, model and tool."""

    day: str
    project: str
    model: str
    tool: str
    sums: tuple[Any, ...]
    """In the order of `_SUMS`."""


class OverallReport(Report):
    def __init__(self, scope: Scope, by: Grouping = "day") -> None:
        self.scope, self.by = scope, by
        self.csv_columns = (
            by,
            "calls",
            *_totals("", ()).sums(),
            "cacheWriteTokens",
            "cacheHitRate",
            "unpricedCalls",
        )
        rows = scope.rows(UsageRow).annotate(day=F("hour") / 24)
        summed = rows.values_list("day", "project", "model", "source").annotate(
            **{f"sum_{name}": each for name, each in _SUMS.items()}
        )
        self._cells = [
            _Cell(str(date(1970, 1, 1) + timedelta(day)), project, model, source, tuple(sums))
            for day, project, model, source, *sums in summed
        ]
        self.total = _totals("Total", self._cells)

    def grouped(self, by: Grouping) -> list[Totals]:
        """Days in order, and anything else with the costliest first."""
        groups: dict[str, list[_Cell]] = defaultdict(list)
        for cell in self._cells:
            groups[getattr(cell, by) or f"Unknown {by}"].append(cell)
        totals = [_totals(label, cells) for label, cells in groups.items()]
        if by == "day":
            return sorted(totals, key=attrgetter("label"))
        return sorted(totals, key=attrgetter("cost.floor", "prompt.floor"), reverse=True)

    def groups(self) -> list[Totals]:
        return self.grouped(self.by)

    @property
    def group_count(self) -> int:
        return len({getattr(cell, self.by) for cell in self._cells})

    def daily(self, *, in_dollars: bool) -> dict[date, dict[str, float]]:
        """Each day's cost, or else its input, by tool."""
        column = list(_SUMS).index("cost" if in_dollars else "prompt")
        days: dict[date, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for cell in self._cells:
            days[date.fromisoformat(cell.day)][cell.tool] += cell.sums[column] or 0
        return dict(days)

    @cached_property
    def rankings(self) -> Rankings:
        return Rankings.of(self.scope)

    def csv_rows(self) -> Iterator[Json]:
        """A spreadsheet gets what is known of a sum, and the number of calls without a price."""
        for totals in self.groups():
            row = self._row(totals)
            yield row | row.get("atLeast", {}) | {"unpricedCalls": totals.cost.unknown_parts}

    def to_json(self) -> Json:
        return known(
            by=self.by,
            since=self.scope.since and self.scope.since.isoformat(),
            total=self.total.to_json() | known(cacheHitRate=self.total.hit_rate),
            groups=[self._row(totals) for totals in self.groups()],
            **self.rankings.to_json(),
        )

    def _row(self, totals: Totals) -> Json:
        return {self.by: totals.label} | totals.to_json() | known(cacheHitRate=totals.hit_rate)


def _totals(label: str, cells: Iterable[_Cell]) -> Totals:
    columns = dict(zip(_SUMS, zip(*(cell.sums for cell in cells), strict=True), strict=False))
    sums = {name: sum(filter(None, columns.get(name, ()))) for name in _SUMS}
    has_writes = any(each is not None for each in columns.get("cache_write", ()))
    return Totals(
        label,
        sums["calls"],
        prompt=Sum(sums["prompt"], sums["uncounted"]),
        cached=Sum(sums["cached"], sums["unreported"]),
        evaluated=Sum(sums["cache_reported"] - sums["cached"], sums["unreported"]),
        cache_write=sums["cache_write"] if has_writes else None,
        output=Sum(sums["output"], sums["unanswered"]),
        cost=Sum(sums["cost"], sums["unpriced"]),
    )
