"""A sum that may have unknown parts, and is then shown only as a lower bound."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from explorer.common.figures import UNKNOWN, dollars, duration, number, rough_dollars


@dataclass(frozen=True, slots=True)
class Sum:
    floor: float
    """Of the parts that are known."""
    unknown_parts: int

    @classmethod
    def of(cls, parts: Iterable[float | None]) -> Self:
        values = list(parts)
        return cls(sum(filter(None, values)), values.count(None))

    @classmethod
    def joined(cls, sums: Iterable[Self]) -> Self:
        parts = list(sums)
        return cls(sum(part.floor for part in parts), sum(part.unknown_parts for part in parts))

    @property
    def exact(self) -> float | None:
        return None if self.unknown_parts else self.floor

    def _show(self, as_text: Callable[[float], str] = number) -> str:
        text = as_text(self.floor)
        if not self.unknown_parts:
            return text
        return f"≥ {text}" if self.floor and not text.startswith("<") else UNKNOWN

    @property
    def as_tokens(self) -> str:
        return self._show()

    @property
    def as_dollars(self) -> str:
        return self._show(dollars)

    @property
    def as_rough_dollars(self) -> str:
        return self._show(rough_dollars)

    @property
    def as_duration(self) -> str:
        return self._show(duration)
