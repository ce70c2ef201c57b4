"""Lines, or stacked areas, over a whole-numbered axis such as turns or calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from explorer.web.charts.base import Chart, Tone, compact_number, share, ticks

_MOST_DOTS = 40
_MOST_BANDS = 120


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    points: Sequence[tuple[int, float]]
    """In order of x. A second point on the same x draws a step."""
    tone: Tone = "blue"


@dataclass(frozen=True, slots=True)
class Mark:
    """An event, drawn as a diamond."""

    x: int
    y: float
    name: str
    """Its entry in the legend."""
    text: str = ""
    tone: Tone = "orange"
    is_ruled: bool = False
    """It also gets an upright line, to stand out among many."""


@dataclass(frozen=True)
class LineChart(Chart):
    template = "charts/lines.html"

    title: str
    """For screen readers: the page gives the visible heading."""
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    x_name: str = "Turn"
    tick_text: Callable[[float], str] = compact_number
    value_text: Callable[[float], str] = "{:,.0f}".format
    url_of: Callable[[int], str] | None = None
    """Where a click at this x leads."""
    stacked: bool = False
    """Each series is an area on top of the one before. They must all have the same x."""
    cursor: int | None = None
    """The x at which to draw an upright line."""
    limit: tuple[float, str] | None = None
    """A level and its name. It is drawn if it lies within the chart."""

    def layout(self) -> dict[str, Any]:
        outlines = self._stacks() if self.stacked else [series.points for series in self.series]
        points = [point for outline in outlines for point in outline]
        last = max([1, *(x for x, _ in points)])
        whole = all(isinstance(y, int) for _, y in points)
        highest = max((y for _, y in points), default=0)
        levels = ticks(highest, whole=whole, most=5 if self.stacked else 4)

        def place(x: float, y: float) -> tuple[str, str]:
            return share(x, last), share(levels[-1] - y, levels[-1])

        lines = [
            (series, [place(*point) for point in outline])
            for series, outline in zip(self.series, outlines, strict=True)
        ]
        if self.stacked:  # Each is filled down to the axis, so the highest is drawn first.
            lines = [(s, [(p[0][0], "100"), *p, (p[-1][0], "100")]) for s, p in reversed(lines)]
        dotted = [(s, places) for s, places in lines if len(places) <= _MOST_DOTS]
        is_limited = self.limit and self.limit[0] <= levels[-1]
        return {
            "cursor": None if self.cursor is None else share(self.cursor, last),
            "limit": place(0, self.limit[0])[1] if self.limit and is_limited else None,
            "keys": [*self.series],
            "mark_keys": list({mark.name: mark for mark in self.marks}.values()),
            "levels": [(place(0, y)[1], self.tick_text(y)) for y in levels],
            "stops": [
                (share(x, last), f"{x:,.0f}") for x in ticks(last, whole=True, most=6) if x <= last
            ],
            "lines": [(series, " ".join(map(",".join, places))) for series, places in lines],
            "dots": [] if self.stacked else [(s, *p) for s, places in dotted for p in places],
            "marks": [(mark, *place(mark.x, mark.y)) for mark in self.marks],
            "mark_size": 4 if len(self.marks) <= _MOST_DOTS else 3 if self.stacked else 2,
            "bands": list(self._bands(last)),
        }

    def _stacks(self) -> list[Sequence[tuple[int, float]]]:
        stacks: list[Sequence[tuple[int, float]]] = []
        for series in self.series:
            below = stacks[-1] if stacks else [(x, 0) for x, _ in series.points]
            pairs = zip(series.points, below, strict=True)
            stacks.append([(x, y + base) for (x, y), (_, base) in pairs])
        return stacks

    def _bands(self, last: int) -> Iterator[tuple[str, str, str, str]]:
        """Strips that tell their values on hover. A long axis gets one for every few x."""
        values = [(series.name, dict(reversed(series.points))) for series in self.series]
        xs = sorted({x for _, ys in values for x in ys if x}, reverse=True)
        xs = xs[:: -(-len(xs) // _MOST_BANDS) or 1]
        edges = [last, *((a + b) / 2 for a, b in pairwise([*xs, 0]))]
        for x, (end, start) in zip(xs, pairwise(edges), strict=True):
            here = [(name, ys[x]) for name, ys in values if x in ys]
            if self.stacked:
                here = [("Total", sum(y for _, y in here)), *(e for e in reversed(here) if e[1])]
            told = (f"{name}: {self.value_text(y)}" for name, y in here)
            text = "\n".join([f"{self.x_name} {x:,}", *told])
            yield (
                share(start, last),
                share(end - start, last),
                text,
                self.url_of(x) if self.url_of else "",
            )
