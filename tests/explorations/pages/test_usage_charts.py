from explorer.explorations.pages.usage_charts import MOST_POINTS, growth_chart
from explorer.usage.contents import Contents, Step


def test_a_long_chart_keeps_its_peak_and_its_compactions():
    steps = [Step(number, number, 1000, None) for number in range(10_000)]
    steps[4321] = steps[4321]._replace(tokens=9000)
    steps[7000] = steps[7000]._replace(tokens=10, after_compaction=True)

    chart = growth_chart(Contents([], steps), str)

    [points] = (series.points for series in chart.series)
    assert len(points) < MOST_POINTS + 5
    assert {(4322, 9000), (7001, 10)} < set(points)
    assert [(mark.x, mark.name) for mark in chart.marks] == [(7000, "Compaction")]
