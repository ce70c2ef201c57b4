"""Codex: the names of threads, which it keeps outside their rollouts."""

from functools import lru_cache
from pathlib import Path

from compaction.formats.fields import string
from explorer.transcripts.base.files import Reading, TranscriptError, open_database

INDEX = "session_index.jsonl"


def given_name(home: Path, thread: str) -> str:
    """The name that the user last gave it."""
    try:
        status = (home / INDEX).stat()
        return _names(home / INDEX, status.st_size, status.st_mtime_ns).get(thread, "")
    except (OSError, TranscriptError):
        return ""


def stored_title(home: Path, thread: str) -> str:
    for state in sorted(home.glob("state_*.sqlite"), reverse=True):
        try:
            with open_database(state) as database:
                query = "SELECT title FROM threads WHERE id = ?"
                row = database.execute(query, [thread]).fetchone()
        except TranscriptError:
            continue  # the first prompt will do
        if row:
            return string(row[0])
    return ""


@lru_cache(maxsize=4)
def _names(index: Path, *signature: int) -> dict[str, str]:
    named = ((line.get("id"), string(line.get("thread_name"))) for line in Reading(index).records())
    return {string(thread): name for thread, name in named if name.strip()}
