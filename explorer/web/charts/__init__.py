"""Charts drawn on the server. Link `css/charts.css`, then put a chart in a page as `{{ chart }}`.

Places are percentages of the plot, so a chart fits any width while its text keeps its size.
"""

from explorer.web.charts.bars import Bar, BarChart, Segment
from explorer.web.charts.base import Tone, compact_number, dollar_tick
from explorer.web.charts.columns import ColumnChart
from explorer.web.charts.lines import LineChart, Mark, Series
from explorer.web.charts.points import Point, PointChart
from explorer.web.charts.treemap import Tile, Treemap

__all__ = [
    "Bar",
    "BarChart",
    "ColumnChart",
    "LineChart",
    "Mark",
    "Point",
    "PointChart",
    "Segment",
    "Series",
    "Tile",
    "Tone",
    "Treemap",
    "compact_number",
    "dollar_tick",
]
