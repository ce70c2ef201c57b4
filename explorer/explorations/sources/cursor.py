"""Cursor: chats as rows of its editor's key-value database, and agent transcripts beside it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from explorer.explorations.sources import cursor_agent, cursor_database
from explorer.explorations.sources.fields import dig
from explorer.explorations.sources.reading import Reading, is_database, write_ahead_log
from explorer.explorations.sources.source import Sample, Source, files_under, folder_from
from explorer.explorations.transcript import Transcript


def _user_folder() -> Path:
    home = Path.home()
    if sys.platform == "darwin":
        base = home / "Library" / "Application Support"
    elif sys.platform == "win32":
        base = folder_from("APPDATA", home / "AppData" / "Roaming")
    else:
        base = folder_from("XDG_CONFIG_HOME", home / ".config")
    return base / "Cursor" / "User"


def _find() -> Iterator[Path]:
    user = _user_folder()
    yield user / "globalStorage" / cursor_database.FILE_NAME
    yield from user.glob(f"workspaceStorage/*/{cursor_database.FILE_NAME}")
    for folder in Path.home().glob(".cursor/projects/*/agent-transcripts"):
        yield from files_under(folder, ".jsonl", ".txt")


def _read(reading: Reading) -> Iterator[Transcript]:
    read = cursor_database.read if is_database(reading.path) else cursor_agent.read
    return read(reading)


def _recognises(sample: Sample) -> bool:
    return (
        bool(sample.tables & {"cursorDiskKV", "ItemTable"})
        or (sample.path.suffix == ".txt" and "agent-transcripts" in sample.path.parts)
        or any(
            "role" in line and "type" not in line and dig(line, "message", "content")
            for line in sample.records
        )
    )


SOURCE = Source(
    name="cursor",
    label="Cursor",
    find=_find,
    recognises=_recognises,
    read=_read,
    companions=lambda path: [write_ahead_log(path)],
)
