"""Keeps the store in step with the transcripts for as long as a page is open."""

import time
from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from explorer.common.errors import Refusal
from explorer.common.threads import on_loop
from explorer.explorations.models import SourceFile
from explorer.explorations.sync.background import latest_sync, start_sync
from explorer.explorations.sync.discovery import changed_files, discover
from explorer.explorations.sync.syncer import sync_changes

_MOST_BYTES_READ_HERE = 10_000_000
_SECONDS_BETWEEN_SYNCS = 15
_SECONDS_AFTER_FAILURE = 60
_REST = 10
"""A look is followed by so many times its length in rest, however many pages are open."""

_next_look = 0.0


def keep_up() -> None:
    """Reads a few changed files at once, and leaves anything more to a background sync."""
    global _next_look
    latest, began = latest_sync(), time.monotonic()
    if latest.is_running or began < _next_look:
        return
    if latest.error or not latest.finished_at:
        on_loop(start_sync, unless_within=_SECONDS_AFTER_FAILURE)
        return
    _next_look, now = began + _SECONDS_BETWEEN_SYNCS, timezone.now()
    if _catch_up():
        latest.true_at = now
    else:
        on_loop(start_sync, unless_within=_SECONDS_BETWEEN_SYNCS)
    _next_look = began + (time.monotonic() - began) * (1 + _REST)


def _catch_up() -> bool:
    """Whether the store now holds all that was on disk."""
    found = discover()
    # A file that cannot be opened always counts as changed. Only a sync tries it again.
    unreadable = SourceFile.objects.filter(signature="").exclude(error="")
    passed_over = set(unreadable.values_list("path", flat=True))
    changed = [file for file in changed_files(found.files) if file.path not in passed_over]
    if not found.gone and sum(file.size for file in changed) <= _MOST_BYTES_READ_HERE:
        with suppress(OSError, Refusal, DatabaseError):  # the sync meets it too, and reports it
            return not changed or sync_changes(changed, wait=False)
    return False
