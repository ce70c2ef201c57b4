"""The chart of a context's growth: a column a Beat, split by who wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, Self

from django.urls import reverse

from explorer.explorations.models import SourceSession
from explorer.web.charts import Tone, compact_number
from explorer.web.charts.base import Chart, share, ticks

MOST_COLUMNS = 120

_WIDEST = 0.07
_MOST_STOPS = 8


class Part(NamedTuple):
    name: str
    tone: Tone


PARTS = (Part("User", "blue"), Part("Assistant", "violet"), Part("Tool output", "green"))


class Size(NamedTuple):
    """The columns of a BeatRow that the chart needs."""

    number: int
    user_tokens: int
    assistant_tokens: int
    tool_tokens: int
    reported_tokens: int | None
    compactions: int

    @property
    def parts(self) -> tuple[int, int, int]:
        return self.user_tokens, self.assistant_tokens, self.tool_tokens

    @property
    def total(self) -> int:
        return self.user_tokens + self.assistant_tokens + self.tool_tokens


@dataclass(frozen=True)
class GrowthChart(Chart):
    template = "explorations/growth.html"

    sizes: Sequence[Size]
    url: str
    """The address of the Beats tab. Each column links to its Beat there."""

    @classmethod
    def of(cls, session: SourceSession) -> Self:
        sizes = list(map(Size._make, session.beat_rows.values_list(*Size._fields)))
        return cls(sizes, reverse("explorations:beats", args=[session.pk]))

    @property
    def stride(self) -> int:
        """How many Beats share a column, which shows the largest of them."""
        return max(-(-len(self.sizes) // MOST_COLUMNS), 1)

    def columns(self) -> Iterator[Size]:
        for start in range(0, len(self.sizes), self.stride):
            run = self.sizes[start : start + self.stride]
            peak = max(run, key=lambda size: size.total)
            yield peak._replace(compactions=sum(size.compactions for size in run))

    def layout(self) -> dict[str, Any]:
        columns = list(self.columns())
        highest = max((max(c.total, c.reported_tokens or 0) for c in columns), default=0)
        levels = ticks(highest, whole=True, most=5)
        top, every = levels[-1], -(-len(columns) // _MOST_STOPS)
        return {
            "keys": PARTS,
            "peak": max((column.total for column in columns), default=0),
            "has_reported": any(column.reported_tokens for column in columns),
            "has_compactions": any(column.compactions for column in columns),
            "levels": [(share(top - level, top), compact_number(level)) for level in levels],
            "columns": [
                _drawn(size, place, len(columns), top) | {"is_labelled": place % every == 0}
                for place, size in enumerate(columns)
            ],
        }


def _drawn(size: Size, place: int, places: int, top: float) -> dict[str, Any]:
    width = min(0.8, _WIDEST * places)
    stacked = zip(PARTS, size.parts, accumulate(size.parts), strict=True)
    return {
        "size": size,
        "band": (share(place, places), share(1, places)),
        "middle": share(place + 0.5, places),
        "left": share(place + (1 - width) / 2, places),
        "right": share(place + (1 + width) / 2, places),
        "width": share(width, places),
        "parts": [(p, n, share(top - upto, top), share(n, top)) for p, n, upto in stacked],
        "reported": share(top - size.reported_tokens, top) if size.reported_tokens else "",
    }
