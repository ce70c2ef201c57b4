from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.web.charts import Bar, BarChart, LineChart, Segment, Series
from explorer.web.charts.base import ticks
from explorer.web.charts.treemap import Box, squarify


@given(st.just(0) | st.floats(1e-9, 1e12))
def test_an_axis_reaches_its_data_in_a_few_steps(top):
    found = ticks(top)
    assert found[0] == 0
    assert found[-1] >= top * (1 - 1e-8)
    assert 2 <= len(found) <= 5


def test_segments_lie_end_to_end_on_one_scale():
    bars = [Bar("a", [Segment(30), Segment(10)], start=10), Bar("b", [Segment(100), Segment(0)])]
    drawn = ElementTree.fromstring(str(BarChart("Bars", bars))).iter("rect")
    places = [(rect.get("x"), rect.get("width")) for rect in drawn]
    assert places == [("10%", "30%"), ("40%", "10%"), ("0%", "100%")]


def test_a_long_line_keeps_every_point_in_few_elements():
    series = Series("Size", [(x, x) for x in range(1001)])
    drawing = ElementTree.fromstring(str(LineChart("Line", [series])))
    points = next(drawing.iter("polyline")).get("points").split()
    assert (len(points), points[0], points[-1]) == (1001, "0,100", "100,0")
    assert len(list(drawing.iter())) < 300


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=20))
def test_a_treemaps_tiles_have_their_share_of_the_area_and_never_overlap(values):
    values.sort(reverse=True)
    boxes = squarify(values, Box(0, 0, 700, 380))
    for value, box in zip(values, boxes, strict=True):
        assert box.width * box.height == pytest.approx(700 * 380 * value / sum(values))
        assert max(box.x + box.width - 700, box.y + box.height - 380) < 1e-3
    for a, b in combinations(boxes, 2):
        assert max(b.x - a.x - a.width, b.y - a.y - a.height) > -1e-3
