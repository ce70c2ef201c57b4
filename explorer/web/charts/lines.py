"""A line chart over a whole-numbered axis, such as turns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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

    def layout(self) -> dict[str, Any]:
        points = [point for series in self.series for point in series.points]
        last = max([1, *(x for x, _ in points)])
        whole = all(isinstance(y, int) for _, y in points)
        levels = ticks(max((y for _, y in points), default=0), whole=whole)

        def place(x: float, y: float) -> tuple[str, str]:
            return share(x, last), share(levels[-1] - y, levels[-1])

        lines = [(series, [place(*point) for point in series.points]) for series in self.series]
        return {
            "keys": [*self.series],
            "mark_keys": list({mark.name: mark for mark in self.marks}.values()),
            "levels": [(place(0, y)[1], self.tick_text(y)) for y in levels],
            "stops": [
                (share(x, last), f"{x:,.0f}") for x in ticks(last, whole=True, most=6) if x <= last
            ],
            "lines": [(series, " ".join(map(",".join, places))) for series, places in lines],
            "dots": [(s, *p) for s, places in lines if len(places) <= _MOST_DOTS for p in places],
            "marks": [(mark, *place(mark.x, mark.y)) for mark in self.marks],
            "mark_size": 4 if len(self.marks) <= _MOST_DOTS else 2,
            "bands": list(self._bands(last)),
        }

    def _bands(self, last: int) -> Iterator[tuple[str, str, str, str]]:
        """Strips that tell their values on hover. A long axis gets one for every few x."""
        values = [(series.name, dict(reversed(series.points))) for series in self.series]
        stride = -(-last // _MOST_BANDS)
        for x in range(last, 0, -stride):
            start, end = max(x - stride / 2, 0), min(x + stride / 2, last)
            told = (f"{name}: {self.value_text(ys[x])}" for name, ys in values if x in ys)
            text = "\n".join([f"{self.x_name} {x:,}", *told])
            yield (
                share(start, last),
                share(end - start, last),
                text,
                self.url_of(x) if self.url_of else "",
            )
