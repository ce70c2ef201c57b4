"""The jobs of a run, which publish what happens in its event log."""

from typing import Any

from explorer.common.events import log_of
from explorer.common.jobs import Job


class RunJob(Job):
    """A turn, or probes on one. It keeps no note, since the turn's rows show it unfinished."""

    name = "turn"

    def __init__(self, run_id: str, turn: int | None = None, *, answering: bool = False) -> None:
        super().__init__(run_id)
        self.run_id, self.turn, self.answering = run_id, turn, answering
        self.index = turn
        """The turn whose rows it changes, even if its events concern the whole run."""
        self.log = log_of(run_id)

    def publish(self, type: str, **data: Any) -> None:
        self.log.publish(type, self.turn, **data)

    def fail(self, message: str, kind: str) -> None:
        self.publish("error", message=message, kind=kind)


def jobs_of(run_id: str) -> list[RunJob]:
    return [job for job in RunJob.running() if job.run_id == run_id]


def turns_under_way(run_id: str) -> list[int]:
    return [job.index for job in jobs_of(run_id) if job.index is not None]


def is_answering(run_id: str) -> bool:
    return any(job.answering for job in jobs_of(run_id))
