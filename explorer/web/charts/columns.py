"""Upright bars side by side, such as one a day."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from explorer.web.charts.bars import Bar
from explorer.web.charts.base import Chart, compact_number, share, ticks

_WIDEST = 0.07
_MOST_STOPS = 4


@dataclass(frozen=True)
class ColumnChart(Chart):
    template = "charts/columns.html"

    title: str
    """For screen readers: the page gives the visible heading."""
    bars: Sequence[Bar]
    tick_text: Callable[[float], str] = compact_number

    def layout(self) -> dict[str, Any]:
        levels = ticks(max((bar.end for bar in self.bars), default=0))
        top, places = levels[-1], len(self.bars)
        width, every = min(0.8, _WIDEST * places), -(-places // _MOST_STOPS)

        def stacked(bar: Bar) -> list[tuple[str, str, str]]:
            tops = accumulate(segment.value for segment in bar.segments)
            pairs = zip(bar.segments, tops, strict=True)
            return [(s.tone, share(top - y, top), share(s.value, top)) for s, y in pairs if s.value]

        return {
            "keys": list({s.name: s for b in self.bars for s in b.segments if s.value}.values()),
            "levels": [(share(top - level, top), self.tick_text(level)) for level in levels],
            "stops": [
                (share(place + 0.5, places), bar.label)
                for place, bar in enumerate(self.bars)
                if place % every == every // 2
            ],
            "width": share(width, places),
            "band": share(1, places),
            "columns": [
                (bar, share(place, places), share(place + (1 - width) / 2, places), stacked(bar))
                for place, bar in enumerate(self.bars)
                if bar.end
            ],
        }
