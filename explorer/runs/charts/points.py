"""Labelled points: a share against a size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from explorer.runs.charts.drawing import Chart, Tone, compact_number, share, ticks

_LABEL_WIDTH, _LABEL_HEIGHT = 7, 10
"""In percent of the plot."""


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
        widest = max(point.x for point in self.points) or 1
        end = widest * 1.04
        return {
            "levels": [(100 - percent, f"{percent}%") for percent in range(0, 101, 25)],
            "stops": [
                (share(x, end), compact_number(x))
                for x in ticks(widest, whole=True, most=5)
                if x <= end
            ],
            "rule": share(self.rule, end) if 0 < self.rule <= end else None,
            "dots": self._dots(end),
        }

    def _dots(self, end: float) -> list[tuple[Point, str, str, str, int]]:
        """A label that would cover another steps aside, tied to its point by a line."""
        labels: list[tuple[float, float]] = []
        dots = []
        for point in self.points:
            x, y = 100 * point.x / end, 100 * (1 - point.y)
            beside = [at for at, height in labels if abs(y - height) < _LABEL_HEIGHT]
            places = sorted((x + step for step in range(-100, 101)), key=lambda at: abs(at - x))
            free = (at for at in places if all(abs(at - other) >= _LABEL_WIDTH for other in beside))
            label_x = next((at for at in free if 0 <= at <= 100), x)
            labels.append((label_x, y))
            dots.append((point, share(x, 100), share(y, 100), share(label_x, 100), round(100 - y)))
        return dots
