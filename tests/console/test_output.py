import io

import pytest
from django.core.management import BaseCommand

from explorer.console.output import Output


@pytest.mark.parametrize("width", [40, 80, 200])
def test_a_table_of_figures_fits_the_window_and_cuts_no_figure(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    screen.isatty = lambda: True
    cells = [f"{n:,}" for n in range(1_000_000, 1_000_009)]
    Output(BaseCommand(screen)).figure_table(["Tokens read"] * 9, [("A long label " * 3, cells)])
    rows = [line for line in screen.getvalue().splitlines() if "1,000," in line]
    assert all(len(row) <= width and row.startswith("A long label") for row in rows)
    assert [word for row in rows for word in row.split() if "," in word] == cells
