"""A treemap: tiles whose areas are their values, each showing the tiles that it would open on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from explorer.web.charts.base import Chart, Tone, share

_SHAPES = {"wide": (700, 380), "narrow": (340, 340)}
"""About how many pixels it takes. It is laid out for each, and the style sheet shows one."""
_HEADER = 22
_SMALLEST_AREA = 30
_SMALLEST_PARENT = (70, 56)


@dataclass(frozen=True, slots=True)
class Tile:
    label: str
    value: float
    text: str
    """The value in words."""
    tone: Tone = "blue"
    url: str = ""
    opens: bool = False
    """Its address is of this chart one level down, which htmx may swap in."""
    inner: Sequence["Tile"] = ()


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Treemap(Chart):
    """It is hidden from screen readers and the keyboard, so give the same links in a list."""

    template = "charts/treemap.html"

    tiles: Sequence[Tile]
    """The largest first."""

    def layout(self) -> dict[str, Any]:
        return {"shapes": {name: self._placed(*size) for name, size in _SHAPES.items()}}

    def _placed(self, width: float, height: float) -> list[tuple[Tile, bool, tuple[str, ...]]]:
        """Each tile, whether it lies inside another, and its place in percent."""
        placed = []
        for tile, box in _arrange(self.tiles, Box(0, 0, width, height)):
            placed.append((tile, False, box))
            if box.width > _SMALLEST_PARENT[0] and box.height > _SMALLEST_PARENT[1]:
                room = Box(box.x + 3, box.y + _HEADER, box.width - 6, box.height - _HEADER - 3)
                placed += [(each, True, at) for each, at in _arrange(tile.inner, room)]
        sides = width, height, width, height
        return [(tile, inside, tuple(map(share, box, sides))) for tile, inside, box in placed]


def squarify(values: Sequence[float], box: Box) -> list[Box]:
    """Fills a box with near-square ones, by the method of Bruls, Huizing and van Wijk (2000)."""
    x, y, width, height = box
    total = sum(values)
    areas = [value * width * height / total for value in values]
    boxes: list[Box] = []
    while rest := areas[len(boxes) :]:
        side, length = max(min(width, height), 1e-9), 1
        while length < len(rest) and _worst(rest[: length + 1], side) <= _worst(
            rest[:length], side
        ):
            length += 1
        depth, along = sum(rest[:length]) / side, 0.0
        for area in rest[:length]:
            if width >= height:
                boxes.append(Box(x, y + along, depth, area / depth))
            else:
                boxes.append(Box(x + along, y, area / depth, depth))
            along += area / depth
        if width >= height:
            x, width = x + depth, width - depth
        else:
            y, height = y + depth, height - depth
    return boxes


def _worst(row: Sequence[float], side: float) -> float:
    """The most oblong box's ratio of sides, were these areas laid along that side."""
    depth_squared = (sum(row) / side) ** 2
    return max(max(row) / depth_squared, depth_squared / min(row))


def _arrange(tiles: Sequence[Tile], box: Box) -> list[tuple[Tile, Box]]:
    tiles = [tile for tile in tiles if tile.value > 0]
    pairs = zip(tiles, squarify([tile.value for tile in tiles], box), strict=True)
    return [(tile, at) for tile, at in pairs if at.width * at.height >= _SMALLEST_AREA]
