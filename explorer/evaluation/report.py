"""An evaluation as one HTML file that needs no server. It holds figures, and no session's text."""

from datetime import UTC, datetime
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir
from explorer.common.errors import Refusal
from explorer.common.figures import percent
from explorer.evaluation.results import OWN, Share, Table
from explorer.evaluation.study import Study
from explorer.web.charts import Bar, BarChart, Segment, Tone

_STYLES = ("css/base.css", "css/charts.css", "css/evaluation.css")


def default_path() -> Path:
    return data_dir() / "evaluations" / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}.html"


def figure(share: Share | None) -> str:
    """Such as `96% (80–99)`."""
    if share is None:
        return "–"
    return f"{percent(share.share)} ({percent(share.low)[:-1]}–{percent(share.high)[:-1]})"


def write_report(study: Study, path: Path) -> None:
    tones: dict[str, Tone] = {s.id: "violet" if s.uses_model else "blue" for s in study.strategies}
    tones |= {OWN: "orange", "truncate": "grey"}
    shown = {
        "study": study,
        "made": datetime.now(UTC),
        "styles": "".join(Path(str(finders.find(name))).read_text("utf-8") for name in _STYLES),
        "tables": [(table, _charts(table, tones)) for table in study.tables()],
    }
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, render_to_string("evaluation/report.html", shown).encode())
    except OSError as error:
        raise Refusal(f"Cannot write the report to {path}: {error.strerror}.") from error


def _charts(table: Table, tones: dict[str, Tone]) -> list[tuple[BarChart, Share]]:
    """A chart for each row, with the share that rests on most items."""
    charts = []
    for key, label in table.rows.items():
        shares = [(each, each.rows[key]) for each in table.contenders if key in each.rows]
        bars = [_bar(each.name, share, tones[each.key]) for each, share in shares]
        fullest = max((share for _, share in shares), key=lambda share: share.total)
        charts.append((BarChart(label, bars, scale=1), fullest))
    return charts


def _bar(name: str, share: Share, tone: Tone) -> Bar:
    segment = Segment(share.share, tone, text=f"{share.kept:,} of {share.total:,}")
    return Bar(name, [segment], figure(share), interval=(share.low, share.high))
