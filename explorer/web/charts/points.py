"""A scatter chart of labelled points, with a size across and a share upwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, log10
from typing import Any

from explorer.web.charts.base import Chart, Tone, compact_number, share, ticks

_LABEL_WIDTH, _LABEL_HEIGHT = 7, 10
"""In percent of the plot."""
_LINEAR_SPREAD = 50
"""Sizes further apart than this factor are drawn by their logarithm."""

_Place = Callable[[float], float]


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    """From 0 to 1."""
    label: str
    """One or two characters."""
    name: str
    tone: Tone = "blue"


@dataclass(frozen=True)
class PointChart(Chart):
    template = "charts/points.html"

    title: str
    """For screen readers: the page gives the visible heading."""
    points: Sequence[Point]
    rule: float = 0
    """Where to draw an upright line."""
    rule_name: str = ""
    x_name: str = "tokens"

    def layout(self) -> dict[str, Any]:
        sizes = [max(point.x, 1) for point in self.points]
        least, most = min(sizes), max(sizes)
        logarithmic = most > _LINEAR_SPREAD * least
        start, end = (log10(least / 2), log10(most * 1.3)) if logarithmic else (0, most * 1.04)

        def place(x: float) -> float:
            return 100 * ((log10(max(x, 1)) if logarithmic else x) - start) / (end - start)

        powers = (10.0**power for power in range(ceil(start), ceil(end)))
        stops = powers if logarithmic else ticks(most, whole=True, most=5)
        rule = place(self.rule)
        return {
            "logarithmic": logarithmic,
            "levels": [(100 - percent, f"{percent}%") for percent in range(0, 101, 25)],
            "stops": [(share(place(x), 100), compact_number(x)) for x in stops if place(x) <= 100],
            "rule": share(rule, 100) if self.rule and 0 < rule <= 100 else None,
            "dots": self._dots(place),
        }

    def _dots(self, place: _Place) -> list[tuple[Point, str, str, str, int]]:
        """The points with their labels. One that would cover another is moved, on a leader line."""
        labels: list[tuple[float, float]] = []
        dots, rule = [], place(self.rule)
        for point in self.points:
            x, y = place(point.x), 100 * (1 - point.y)
            beside = [at for at, height in labels if abs(y - height) < _LABEL_HEIGHT]
            nearest = [x + step for step in sorted(range(-100, 101), key=abs)]
            # On its point's side of the rule, if there is room.
            places = sorted(nearest, key=lambda at: (at > rule) != (x > rule))
            free = (at for at in places if all(abs(at - other) >= _LABEL_WIDTH for other in beside))
            label_x = next((at for at in free if 0 <= at <= 100), x)
            labels.append((label_x, y))
            dots.append((point, share(x, 100), share(y, 100), share(label_x, 100), round(100 - y)))
        return dots
