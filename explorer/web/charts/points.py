"""A scatter chart of labelled points, with a size across and a share upwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, log10
from typing import Any

from explorer.web.charts.base import Chart, Tone, compact_number, share, ticks

_LABEL_WIDTH, _LABEL_HEIGHT, _LABEL_OFFSET = 4, 8, 11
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

    def _dots(self, place: _Place) -> list[tuple[Point, str, dict[str, str]]]:
        """Every dot is at its true place. Only its label moves, to where it covers nothing."""
        places = [(place(point.x), 100 * (1 - point.y)) for point in self.points]
        taken, dots = list(places), []
        for point, (x, y) in zip(self.points, places, strict=True):
            label_y = y + (_LABEL_OFFSET if y < 50 else -_LABEL_OFFSET)
            beside = [at for at, height in taken if abs(label_y - height) < _LABEL_HEIGHT]
            nearest = (x + step for step in sorted(range(-100, 101), key=abs))
            free = (at for at in nearest if all(abs(at - it) >= _LABEL_WIDTH for it in beside))
            label_x = next((at for at in free if 0 <= at <= 100), x)
            taken.append((label_x, label_y))
            at = {"x": x, "y": y, "label_x": label_x, "label_y": label_y}
            dots.append((point, self._tip(point), {k: share(v, 100) for k, v in at.items()}))
        return dots

    def _tip(self, point: Point) -> str:
        """It names all that are tied with the point, since only the topmost dot can be hovered."""
        tied = (other.name for other in self.points if (other.x, other.y) == (point.x, point.y))
        return f"{'; '.join(tied)}: {point.y:.0%} at {point.x:,.0f} {self.x_name}"
