"""The coding tools that we can write to, and finding their sessions with no database."""

import re
from contextlib import suppress
from pathlib import Path

from explorer.common.errors import Invalid, NotFound
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.base.store import Store
from explorer.transcripts.choice import split_choice
from explorer.transcripts.claude_code import writer as claude_code
from explorer.transcripts.codex import writer as codex
from explorer.transcripts.pi import writer as pi
from explorer.transcripts.registry import SOURCES, read_file
from explorer.transcripts.transcript import Transcript

STORES = {store.name: store for store in (claude_code.STORE, codex.STORE, pi.STORE)}

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SHORTEST_PREFIX = 8


def get_store(name: str) -> Store:
    if name not in STORES:
        raise Invalid(f"There is no writing to {name!r}. Choose {', '.join(STORES)}.")
    return STORES[name]


def native_id(name: str) -> str:
    """The UUID in a session's id or in its file's name; empty if it has none."""
    return next(reversed(_UUID.findall(name)), "")


def project_sessions(project: Path) -> list[Path]:
    """The files of the sessions that were started in this folder, the last written first."""
    written = {}
    for store in STORES.values():
        for path in store.sessions_of(project.resolve()):
            with suppress(OSError):
                written[path] = path.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)


def newest_session(project: Path) -> Path | None:
    """The file of the session that a person last worked in, in this folder."""
    for path in project_sessions(project):
        with suppress(TranscriptError):
            if _has_own_work(read_file(path)):
                return path
    return None


def is_file(name: str) -> bool:
    try:
        return bool(name) and split_choice(name)[0].exists()
    except (OSError, RuntimeError, ValueError):
        return False


def check_is_no_missing_file(name: str) -> None:
    """For a name that no file has. One that only a file could have is not worth a sync."""
    path = name.rpartition("#")[0] or name
    may_be_an_id = ":" in name or name.startswith("pi-") or files_named(name)
    if path.endswith((".json", ".jsonl", ".zip")) and not may_be_an_id:
        raise NotFound(f"There is no file {path}.")


def files_named(name: str) -> list[Path]:
    """The files of the sessions with this id, or with an id that starts so."""
    tool, _, rest = name.partition(":")
    tools, name = ([tool], rest) if tool in STORES else (list(STORES), name)
    start = native_id(name) or name
    if len(start) < _SHORTEST_PREFIX or not name.removesuffix(".jsonl").endswith(start):
        return []
    found = (path for each in tools for path in SOURCES[each].find())
    return [path for path in found if native_id(path.name).startswith(start)]


def _has_own_work(transcript: Transcript) -> bool:
    """False for a sub-agent, and for a session that was only written or opened."""
    return not transcript.parent_id and any(entry.kind == "prompt" for entry in transcript.entries)
