"""Charts drawn on the server. Link `css/charts.css`, then put a chart in a page as `{{ chart }}`.

Places are percentages of the plot, so a chart fits any width while its text keeps its size.
"""

from explorer.runs.charts.bars import Bar, BarChart, Segment
from explorer.runs.charts.drawing import Tone, compact_number
from explorer.runs.charts.lines import LineChart, Mark, Series
from explorer.runs.charts.points import Point, PointChart

__all__ = [
    "Bar",
    "BarChart",
    "LineChart",
    "Mark",
    "Point",
    "PointChart",
    "Segment",
    "Series",
    "Tone",
    "compact_number",
]
