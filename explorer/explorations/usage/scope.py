"""Which calls a total across sessions takes in."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from django.db.models import Model, QuerySet

from explorer.explorations.models import in_project

Row = TypeVar("Row", bound=Model)

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


@dataclass(frozen=True, slots=True)
class Scope:
    since: datetime | None = None
    """Calls are summed by the hour, so it counts from the start of this one."""
    project: str = ""
    source: str = ""

    def rows(self, model: type[Row]) -> QuerySet[Row]:
        """Of a table with the columns `hour`, `project` and `source`."""
        rows = model._default_manager.order_by()
        if self.since:
            rows = rows.filter(hour__gte=self.since.timestamp() // 3600)
        if self.project:
            rows = rows.filter(in_project(self.project))
        return rows.filter(source=self.source) if self.source else rows


def moment_of(text: str) -> datetime:
    """A date, a date and time (UTC unless it says otherwise), or an age such as `7d`."""
    if age := re.fullmatch(r"([0-9]{1,4})([hdw])", text):
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
