"""A session that we wrote, as it reads back: linked to the earlier one, and counted only there."""

from dataclasses import replace
from pathlib import Path

from compaction.context.bridges import is_bridge
from compaction.formats.fields import mapping, moment, string
from explorer.transcripts.base.files import first_record
from explorer.transcripts.base.store import MARK
from explorer.transcripts.transcript import Entry, Transcript


def as_continuation(transcript: Transcript, path: Path) -> Transcript:
    """Marks what a session of ours carried over. Any other session is returned as it is."""
    mark = mapping(first_record(path).get(MARK))
    if transcript.parent_id or not (written_at := moment(mark.get("at"))):
        return transcript
    calls = sum(len(e.message.tool_calls) for e in transcript.entries if e.at == written_at)
    return replace(
        transcript,
        entries=tuple(_carried(e) if e.at == written_at else e for e in transcript.entries),
        forked_from=string(mark.get("continuedFrom")),
        tool_calls=max(transcript.tool_calls - calls, 0),
    )


def _carried(entry: Entry) -> Entry:
    filler = replace(entry.message, origin="resume")
    message = filler if is_bridge(filler) else entry.message
    return Entry(message, "carried" if entry.kind == "prompt" else entry.kind, entry.at)
