"""Codex: what a fork has from its parent, which is context but not its own work."""

import glob
from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from compaction.context.json_values import Json
from compaction.formats.fields import count, mapping, string
from explorer.transcripts.base.files import Reading, first_record
from explorer.transcripts.codex.lines import home_of, turn_started, unwrapped

NO_HISTORY = "with the earlier conversation, in a parent's file that is gone"


def inherited_turns(path: Path, meta: Json) -> set[str]:
    """The turns that a fork replays in its own file."""
    own = _turns(path)
    ids = [turn for _, turn in own]
    if parent := _rollout_of(string(meta.get("forked_from_id")), path):
        return {turn for _, turn in _turns(parent)}.intersection(ids)
    if born := _time_of(string(meta.get("id"))):
        return {turn for turn in ids if 0 < _time_of(turn) < born}
    # Some versions replay a turn without its `turn_context`.
    first = next((turn for kind, turn in own if kind == "turn_context"), None)
    return set(ids[: ids.index(first)]) if first else set()


def referred_lines(reading: Reading, meta: Json) -> Iterator[Json]:
    """The lines that a fork leaves in its ancestors' files, oldest first."""
    path = reading.path
    ends: dict[Path, int] = {}
    while base := mapping(meta.get("history_base")):
        parent = _rollout_of(string(base.get("thread_id")), path)
        if parent is None or parent in ends:
            reading.skipped[NO_HISTORY] += 1
            break
        ends[parent] = count(base.get("end_ordinal_exclusive")) or 0
        meta = mapping(first_record(parent).get("payload"))
    for parent, end in reversed(ends.items()):
        for line in Reading(parent).records():
            if (count(line.get("ordinal")) or 0) >= end:
                break
            yield line


def _turns(path: Path) -> list[tuple[str, str]]:
    lines = (unwrapped(line) for line in Reading(path).records())
    return [(kind, turn) for kind, payload in lines if (turn := turn_started(kind, payload or {}))]


def _rollout_of(thread: str, near: Path) -> Path | None:
    # The id comes from the file, and must not steer the search out of these folders.
    if not thread.replace("-", "").isalnum():
        return None
    home, name = home_of(near), f"rollout-*{glob.escape(thread)}.jsonl*"
    places = [near.parent.glob(name), *([home.glob(f"*sessions/**/{name}")] if home else [])]
    return next((found for place in places for found in place if found != near), None)


def _time_of(identifier: str) -> int:
    """The milliseconds with which a UUID of version 7 begins, or else 0."""
    try:
        parsed = UUID(identifier)
    except ValueError:
        return 0
    return parsed.int >> 80 if parsed.version == 7 else 0
