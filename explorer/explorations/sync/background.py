"""A sync in a child process, so that its parsing never holds the server's interpreter."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from datetime import datetime

from django.db import connection
from django.utils import timezone

from compaction.context.json_values import Json
from explorer.common.data_folder import data_dir
from explorer.explorations.sync.parser import child_environment


@dataclass(frozen=True, slots=True)
class SyncStatus:
    running: bool = False
    done: int = 0
    total: int = 0
    """The changed files; 0 while they are still being looked for."""
    finished_at: datetime | None = None
    report: Json = field(default_factory=dict)
    """`SyncReport.to_json()`, once it has ended well."""
    error: str = ""


_starting = threading.Lock()
_status = SyncStatus()


def sync_status() -> SyncStatus:
    """How the sync that this process last started stands. It costs nothing, so poll it."""
    return _status


def start_sync(*, unless_within: float = 0) -> SyncStatus:
    """Starts a sync and returns at once, unless one is running or ended so many seconds ago."""
    global _status
    with _starting:
        ended = _status.finished_at
        is_fresh = ended and (timezone.now() - ended).total_seconds() < unless_within
        if not _status.running and not is_fresh:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "explorer.explorations.sync.child"],
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
            )
            _status = SyncStatus(running=True)
            threading.Thread(target=_follow, args=[child], name="sync", daemon=True).start()
        return _status


def _environment() -> dict[str, str]:
    return child_environment() | {
        "CONTEXT_EXPLORER_DIR": str(data_dir()),
        "CONTEXT_EXPLORER_SYNC_DATABASE": str(connection.settings_dict["NAME"]),
    }


def _follow(child: "subprocess.Popen[str]") -> None:
    global _status
    last: Json = {}
    try:
        with child:
            for line in child.stdout or ():
                last = json.loads(line)
                if "done" in last:
                    _status = SyncStatus(running=True, done=last["done"], total=last["total"])
    finally:
        stopped = "The sync stopped before it was done. Start it again: it carries on from there."
        error = "" if "report" in last else last.get("error", stopped)
        _status = SyncStatus(
            False, _status.done, _status.total, timezone.now(), last.get("report", {}), error
        )
