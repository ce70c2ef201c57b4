"""What every report has, and its formats. An unknown figure is "unknown", omitted or empty."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable

from compaction.context.json_values import Json
from explorer.usage.totals import Totals

_FORMULA_STARTS = (*"=+-@", *"＝＋－＠")


class Report(ABC):
    csv_columns: tuple[str, ...]
    total: Totals

    @abstractmethod
    def groups(self) -> Iterable[Totals]:
        """The parts of `total`."""

    @abstractmethod
    def to_json(self) -> Json: ...

    @abstractmethod
    def csv_rows(self) -> Iterable[Json]: ...

    def table_rows(self) -> list[tuple[str, list[str]]]:
        """A label and its cells for each group, and last for the total."""
        return [(totals.label, totals.cells) for totals in [*self.groups(), self.total]]

    def to_csv(self) -> str:
        writer = csv.DictWriter(text := io.StringIO(), self.csv_columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows({k: _cell(v) for k, v in row.items()} for row in self.csv_rows())
        return text.getvalue()

    def caveats(self) -> dict[str, int]:
        """How many calls each one applies to."""
        return {
            "Without a known price": self.total.cost.unknown_parts,
            "Without a reported cached count": self.total.cached.unknown_parts,
        }

    @property
    def notes(self) -> list[str]:
        counts = self.caveats().items()
        return [f"{what}: {n:,} of {self.total.count:,} calls." for what, n in counts if n]


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.replace("\0", " ").split())
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
