"""Bringing one stored session up to date, with no sync of the others."""

from contextlib import suppress
from pathlib import Path

from explorer.explorations.models import SourceSession
from explorer.explorations.sync.parser import signature_of
from explorer.explorations.sync.syncer import sync_file
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.stores import STORES


def refresh(session: SourceSession) -> None:
    """Only for the tools that give a session a file to itself. If that is gone, the copy stands."""
    if session.source in STORES and (file := session.file):
        with suppress(OSError, TranscriptError):
            path = Path(file.path)
            if path.stat().st_size and signature_of(file.path, file.source) != file.signature:
                sync_file(path)
