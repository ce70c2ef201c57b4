"""What all charts share: colours, scales and rendering."""

from abc import ABC, abstractmethod
from math import ceil, floor, log10
from typing import Any, ClassVar, Literal

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

Tone = Literal[
    "blue", "orange", "green", "violet", "red", "grey", "faint",
    "slate", "teal", "sky", "pink", "yellow", "brown", "lime",
]  # fmt: skip


class Chart(ABC):
    template: ClassVar[str]

    @abstractmethod
    def layout(self) -> dict[str, Any]:
        """What the template draws."""

    def __str__(self) -> SafeString:
        return render_to_string(self.template, {"chart": self, **self.layout()})


def ticks(top: float, *, whole: bool = False, most: int = 4) -> list[float]:
    """Round values from zero that reach `top` in at most `most` steps."""
    rough = (top or 1) / most
    power = 10.0 ** floor(log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    step = max(step, 1) if whole else step
    return [number * step for number in range(ceil(round((top or 1) / step, 9)) + 1)]


def share(value: float, total: float) -> str:
    """Where a value lies on the plot, in percent."""
    return f"{round(100 * value / total, 2) if total else 0:g}"


def dollar_tick(value: float) -> str:
    return f"${value:,.7f}".rstrip("0").rstrip(".")


def compact_number(value: float) -> str:
    """1500 as 1.5k."""
    for limit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= limit * 0.9995:
            return f"{value / limit:.3g}{suffix}"
    return f"{value:.3g}"
