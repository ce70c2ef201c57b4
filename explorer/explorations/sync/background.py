"""The sync job. It runs in a child process, so parsing never holds the server's interpreter."""

import json
import subprocess
import sys
from datetime import datetime

from django.db import connection
from django.utils import timezone

from compaction.context.json_values import Json
from explorer.common.children import child_environment
from explorer.common.data_folder import data_dir
from explorer.common.jobs import Job
from explorer.common.threads import in_thread


class SyncJob(Job):
    """Its `total` is the changed files; 0 while they are still being looked for."""

    name = "sync"
    cut_off = "The sync stopped before it was done. Start it again: it carries on from there."

    def __init__(self) -> None:
        super().__init__()
        self.finished_at: datetime | None = None
        self.true_at: datetime | None = None
        """When the store was last known to hold all that was on disk."""
        self.report: Json = {}
        """`SyncReport.to_json()`, once it has ended well."""

    async def run(self) -> None:
        began = timezone.now()
        environment = child_environment() | {
            "CONTEXT_EXPLORER_DIR": str(data_dir()),
            "CONTEXT_EXPLORER_SYNC_DATABASE": str(connection.settings_dict["NAME"]),
        }
        child = subprocess.Popen(  # noqa: ASYNC220 (the server's loop has no subprocesses on Windows)
            [sys.executable, "-P", "-m", "explorer.explorations.sync.child"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        try:
            last = await self.unless_stopped(in_thread(self._follow, child)) or {}
        finally:
            child.kill()
            await in_thread(child.wait)
            self.finished_at = timezone.now()
        self.report = last.get("report", {})
        self.true_at = began if self.report else None
        self.error = "" if self.report else last.get("error", self.cut_off)

    def _follow(self, child: "subprocess.Popen[bytes]") -> Json:
        last: Json = {}
        with child:
            for last in map(json.loads, child.stdout or ()):
                self.done, self.total = last.get("done", self.done), last.get("total", self.total)
        return last


_latest = SyncJob()


def latest_sync() -> SyncJob:
    """The one that this process last started. Before the first, it has the last server's error."""
    if not _latest.is_running and not _latest.finished_at:
        _latest.error = SyncJob.note()
    return _latest


async def start_sync(*, unless_within: float = 0) -> None:
    """Starts a sync and returns at once, unless one is running or ended so many seconds ago."""
    global _latest
    ended = _latest.finished_at
    is_fresh = ended and (timezone.now() - ended).total_seconds() < unless_within
    if not _latest.is_running and not is_fresh:
        _latest = SyncJob()
        _latest.start(_latest.run())
