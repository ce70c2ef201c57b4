import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.web.charts import Point, PointChart

points = st.builds(Point, st.integers(0, 10**7), st.floats(0, 1), st.just("1"), st.just("Name"))


def labels(chart):
    found = re.findall(r'<text x="([^"]+)%" y="([^"]+)%">', str(chart))
    return [(float(x), float(y)) for x, y in found]


@given(st.lists(points, min_size=1, max_size=7))
def test_every_label_is_on_the_plot_and_covers_no_other(shown):
    places = labels(PointChart("Chart", shown, 500))
    assert len(places) == len(shown)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in places)
    assert all(abs(a[0] - b[0]) > 3 or abs(a[1] - b[1]) > 7 for a, b in combinations(places, 2))


def test_tied_points_are_drawn_at_their_own_size_and_named_together():
    tied = [Point(100, 0.5, "1", name) for name in ("Ledger", "Recent", "Learnings")]
    drawn = str(PointChart("Chart", [*tied, Point(400, 1, "0", "Full")], 200))
    *three, full = map(float, re.findall(r'cx="([^"]+)%"', drawn))
    assert three == [pytest.approx(full / 4, abs=0.01)] * 3
    assert "<title>Ledger; Recent; Learnings: 50% at 100 tokens</title>" in drawn


def test_sizes_far_apart_are_drawn_by_their_logarithm_and_say_so():
    chart = PointChart("Chart", [Point(x, 1, "1", "Name") for x in (100, 1000, 10_000)])
    first, second, third = (x for x, _ in labels(chart))
    assert round(second - first) == round(third - second)
    assert "log scale" in str(chart)
