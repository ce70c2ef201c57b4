"""Cursor: chats as rows of its editor's key-value database, and agent transcripts beside it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from compaction.context.text import count
from compaction.formats.fields import dig
from explorer.transcripts.base.files import Reading, is_database, write_ahead_log
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, files_under, folder_from
from explorer.transcripts.cursor import agent, database
from explorer.transcripts.transcript import Transcript


def _user_folder() -> Path:
    home = Path.home()
    if sys.platform == "darwin":
        base = home / "Library" / "Application Support"
    elif sys.platform == "win32":
        base = folder_from("APPDATA", home / "AppData" / "Roaming")
    else:
        base = folder_from("XDG_CONFIG_HOME", home / ".config")
    return base / "Cursor" / "User"


def _locate(search: Search) -> Iterator[Path]:
    user = _user_folder()
    yield from search.matching(user, f"globalStorage/{database.FILE_NAME}")
    yield from search.matching(user, f"workspaceStorage/*/{database.FILE_NAME}")
    for folder in search.matching(Path.home() / ".cursor", "projects/*/agent-transcripts"):
        yield from search.under(folder, ".jsonl", ".txt")


def _only_in_cli_stores() -> tuple[Path, str] | None:
    """Newer versions of the CLI also write each chat as an agent transcript, which is read."""
    folder = Path.home() / ".cursor" / "chats"
    chats = {path.parent.name for path in files_under(folder, "store.db")}
    if not (chats and (chats := chats - {path.stem for path in _locate(Search())})):
        return None
    return folder, (
        f"The Cursor CLI has {count(len(chats), 'chat')} only in store.db files, whose binary "
        "format is not published. Chats that it also saves in agent-transcripts are read."
    )


def _read(reading: Reading) -> Iterator[Transcript]:
    read = database.read if is_database(reading.path) else agent.read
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
    locate=_locate,
    recognises=_recognises,
    read=_read,
    unread=_only_in_cli_stores,
    companions=lambda path: [write_ahead_log(path)],
)
