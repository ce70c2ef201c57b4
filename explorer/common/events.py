"""The numbered log of what happens in a run, which sockets and SSE responses read by cursor.

Tokens stay off the channel layer: it drops messages silently once a reader is 100 behind.
Use it from the event loop only.
"""

import asyncio
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from compaction.context.json_values import Json


class RunEvent(NamedTuple):
    type: str
    turn: int | None
    """`None` for what concerns the whole run."""
    data: Json


class EventLog:
    def __init__(self) -> None:
        self._events: list[RunEvent] = []
        self._first = 0
        self._latest_answer = 0
        self._grew = asyncio.Event()

    @property
    def end(self) -> int:
        return self._first + len(self._events)

    def latest_answer(self) -> list[RunEvent]:
        """The newest turn's events so far, for a reader that joins it midway."""
        events = self._events[self._latest_answer - self._first :]
        started = events and events[0].type == "answer-start"
        return [event for event in events if event.turn == events[0].turn] if started else []

    def publish(self, type: str, turn: int | None = None, **data: Any) -> None:
        if type == "answer-start":
            # Turns before the last one are in the database, and a reader that far behind is told.
            del self._events[: self._latest_answer - self._first]
            self._first = self._latest_answer
            self._latest_answer = self.end
        self._events.append(RunEvent(type, turn, data))
        self._grew.set()
        self._grew.clear()

    async def read(self, cursor: int) -> list[RunEvent]:
        """Every event from `cursor` to the end, waiting until there is one."""
        while cursor >= self.end:
            await self._grew.wait()
        events = self._events[max(cursor - self._first, 0) :]
        return [RunEvent("lost", None, {}), *events] if cursor < self._first else events


_logs: WeakValueDictionary[str, EventLog] = WeakValueDictionary()


def log_of(run_id: str) -> EventLog:
    """The run's log, which lives as long as anything writes or reads it."""
    return _logs.setdefault(run_id, EventLog())
