"""The store of Source Sessions. `sync` writes it; everything else only reads."""

from explorer.explorations.models.rows import BeatRow, CallRow, EntryRow, OverheadRow
from explorer.explorations.models.sessions import (
    ORDERS,
    RECENT_DAYS,
    SessionFolder,
    SessionQuerySet,
    SourceFile,
    SourceSession,
    in_project,
)
from explorer.explorations.models.usage import BreakRow, ContentsRow, FileRow, UsageRow

__all__ = [
    "ORDERS",
    "RECENT_DAYS",
    "BeatRow",
    "BreakRow",
    "CallRow",
    "ContentsRow",
    "EntryRow",
    "FileRow",
    "OverheadRow",
    "SessionFolder",
    "SessionQuerySet",
    "SourceFile",
    "SourceSession",
    "UsageRow",
    "in_project",
]
