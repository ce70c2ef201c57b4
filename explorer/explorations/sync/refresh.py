"""Bringing one stored session up to date, with no sync of the others."""

from contextlib import suppress
from pathlib import Path

from django.db import DatabaseError

from explorer.common.errors import Refusal
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.discovery import changed_files
from explorer.explorations.sync.parser import signature_of
from explorer.explorations.sync.syncer import sync_changes


def is_behind(session: SourceSession) -> bool:
    """Whether its file has changed since it was read."""
    file = session.file
    return file is not None and signature_of(file.path, file.source) != file.signature


def refresh(session: SourceSession, *, wait: bool = True) -> None:
    """Read the session's file again if it has changed. On any failure the stored copy stays.

    During a sync it waits, or without `wait` does nothing.
    """
    if (file := session.file) and is_behind(session):
        with suppress(OSError, Refusal, DatabaseError):
            if (status := Path(file.path).stat()).st_size:
                sync_changes(changed_files({file.path: (file.source, status)}), wait=wait)
