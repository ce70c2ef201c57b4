"""Horizontal bars on one scale, each in one or several parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from explorer.web.charts.base import Chart, Tone, share


@dataclass(frozen=True, slots=True)
class Segment:
    value: float
    tone: Tone = "blue"
    name: str = ""
    """Its entry in the legend."""
    text: str = ""
    """The value in words, shown on hover."""


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    segments: Sequence[Segment]
    note: str = ""
    """The figure beside the bar."""
    url: str = ""
    start: float = 0
    """Where the bar begins, for a timeline."""
    interval: tuple[float, float] | None = None
    """Where the true value may lie, drawn as a line across the bar."""

    @property
    def end(self) -> float:
        return self.start + sum(segment.value for segment in self.segments)


@dataclass(frozen=True)
class BarChart(Chart):
    template = "charts/bars.html"

    title: str
    """For screen readers: the page gives the visible heading."""
    bars: Sequence[Bar]
    scale: float = 0
    """The value at full width, to put several charts on one scale; else the longest bar's."""
    legend: bool = True

    def layout(self) -> dict[str, Any]:
        scale = max([self.scale, *(bar.end for bar in self.bars)])
        named = (s for bar in self.bars for s in bar.segments if s.name and s.value)
        return {
            "keys": list({s.name: s for s in named}.values()) if self.legend else [],
            "rows": [
                (bar, _rectangles(bar, scale), [share(end, scale) for end in bar.interval or ()])
                for bar in self.bars
            ],
        }


def _rectangles(bar: Bar, scale: float) -> list[tuple[Segment, str, str]]:
    starts = accumulate((segment.value for segment in bar.segments), initial=bar.start)
    # A sliver stays visible, so that very little does not look like none.
    return [
        (segment, share(start, scale), share(max(segment.value, scale / 250), scale))
        for segment, start in zip(bar.segments, starts, strict=False)
        if segment.value > 0
    ]
