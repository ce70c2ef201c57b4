"""The end of a turn that the database refused, as on a full disk, held until it can be saved."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from django.db import DatabaseError

from compaction.context.json_values import Json
from explorer.common.events import log_of
from explorer.common.jobs import Job
from explorer.common.threads import in_database
from explorer.runs.files import directory
from explorer.runs.models import Turn

RETRY_SECONDS = 1.0


class Unsaved(Job):
    """It tries every second, before the run's next question, and as the server ends."""

    name = "turn"

    def __init__(self, turn: Turn, save: Callable[[], None], shown: Json) -> None:
        super().__init__(turn.run_id)
        self._index, self._save, self._shown = turn.index, save, shown
        self._is_saved = False

    @classmethod
    def hold(cls, turn: Turn, save: Callable[[], None], **shown: object) -> None:
        """`shown` are the fields that pages should show of the turn meanwhile."""
        job = cls(turn, save, shown)
        job.start(job._keep_trying())

    @classmethod
    def show(cls, turn: Turn) -> None:
        """Give a row that was read the fields that it is waiting for."""
        for job in cls.running(turn.run_id):
            if job._index == turn.index:
                for field, value in job._shown.items():
                    setattr(turn, field, value)

    @classmethod
    def is_waiting(cls, run_id: str) -> bool:
        return any(not job._is_saved for job in cls.running(run_id))

    @classmethod
    async def save_all(cls, run_id: str) -> None:
        """Raises the database's error if there is still no room."""
        for job in cls.running(run_id):
            await job._try()

    async def _keep_trying(self) -> None:
        while not self._is_saved and not self.stopped_as:
            await self.unless_stopped(asyncio.sleep(RETRY_SECONDS))
            with suppress(DatabaseError):
                await self._try()

    async def _try(self) -> None:
        if await in_database(self._write):
            log_of(self.subject).publish("changed")

    def _write(self) -> bool:
        if self._is_saved:
            return False
        self._save()
        self._is_saved, self._shown = True, {}
        directory.update(self.subject, self._index)
        return True
