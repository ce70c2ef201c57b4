"""Codex CLI: finding and reading its rollouts, one to a thread."""

from collections.abc import Iterator
from pathlib import Path

from compaction.context.json_values import Json
from compaction.formats.fields import (
    dig,
    mapping,
    moment,
    string,
)
from explorer.transcripts.base.files import (
    MISSHAPEN,
    Reading,
)
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.codex import forks, titles
from explorer.transcripts.codex.lines import (
    FOLDERS,
    WRAPPERS,
    home_of,
    is_bare_header,
    turn_started,
    unwrapped,
)
from explorer.transcripts.codex.rollout import Rollout
from explorer.transcripts.transcript import Transcript

NAME = "codex"


def _read(reading: Reading) -> Iterator[Transcript]:
    rollout, path = Rollout(), reading.path
    meta: Json | None = None
    inherited: set[str] = set()
    for line in reading.records():
        kind, payload = unwrapped(line)
        reading.note_unknown(line, *WRAPPERS)
        if kind == "response_item":
            reading.note_unknown({"type": dig(payload, "type"), "payload": payload}, "message")
        rollout.now = moment(line.get("timestamp")) or rollout.now
        if payload is None:
            reading.skipped[MISSHAPEN] += 1
        elif kind == "session_meta" and meta is None:
            meta = payload
            inherited = _begin(rollout, meta, reading)
        else:
            if inherited and not rollout.is_own and (turn := turn_started(kind, payload)):
                rollout.is_own = turn not in inherited
            rollout.add(kind, payload)
    meta = meta or {}
    key = string(meta.get("id")) or _key_in_name(path)
    parent = string(dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id"))
    parent = parent or string(meta.get("parent_thread_id"))
    origin = string(meta.get("forked_from_id"))
    if home := home_of(path):
        named = titles.given_name(home, key) or rollout.title
        rollout.title = named or titles.stored_title(home, key)
    yield rollout.finish(
        NAME,
        key,
        parent_id=parent and f"{NAME}:{parent}",
        forked_from=origin and f"{NAME}:{origin}",
        tool_calls=len(rollout.own_calls),
    )


def _begin(rollout: Rollout, meta: Json, reading: Reading) -> set[str]:
    """Takes in the header and any history that it refers to. Returns the turns to be replayed."""
    rollout.project = string(meta.get("cwd"))
    rollout.branch = string(dig(meta, "git", "branch"))
    rollout.is_subagent = "subagent" in mapping(meta.get("source"))
    rollout.is_own = False
    for line in forks.referred_lines(reading, meta):
        kind, payload = unwrapped(line)
        rollout.add(kind, payload or {})
    rollout.title = ""
    rollout.tally.begin(meta)
    inherited = forks.inherited_turns(reading.path, meta) if meta.get("forked_from_id") else set()
    rollout.is_own = not inherited
    return inherited


def _key_in_name(path: Path) -> str:
    return path.name.partition(".")[0][-36:]


def _given_name(path: Path) -> str:
    home = home_of(path)
    return titles.given_name(home, _key_in_name(path)) if home else ""


def _locate(search: Search) -> Iterator[Path]:
    home = folder_from("CODEX_HOME", Path.home() / ".codex")
    for folder in FOLDERS:
        yield from search.under(home / folder, ".jsonl", ".jsonl.zst")


def _recognises(sample: Sample) -> bool:
    return any(
        (line.get("type") in WRAPPERS and "payload" in line) or is_bare_header(line)
        for line in sample.records
    )


SOURCE = Source(
    name=NAME,
    label="Codex CLI",
    locate=_locate,
    recognises=_recognises,
    read=_read,
    mark=_given_name,
    ignores=lambda path: path.name == titles.INDEX,
)
