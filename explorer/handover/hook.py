"""The hook that runs after a tool's own compaction, and adds what its summary lost."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from compaction.context.json_text import decode, encode
from compaction.context.json_values import Json
from compaction.formats.fields import mapping, string
from compaction.state.reader import read_state
from compaction.state.reminder import reminder
from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid
from explorer.handover.markup import recall_note, record
from explorer.transcripts.base.files import first_record
from explorer.transcripts.beats import context_of
from explorer.transcripts.registry import read_file
from explorer.transcripts.stores import native_id
from explorer.transcripts.transcript import Transcript

ROOM = 1200
"""In tokens. It is paid for with every request until the next compaction."""


def respond(tool: str, event: bytes) -> Json:
    """What to print for the event that the tool sent. On any failure it is nothing."""
    try:
        fields = mapping(decode(event))
        if not (path := string(fields.get("transcript_path"))):
            raise Invalid("The event names no transcript_path.")
        transcript = read_file(path)
        if fields.get("source") == "resume" and not _new_summary(transcript):
            return {}
        text = addition(transcript, native_id(Path(path).name) or path)
    except Exception as error:
        _note(tool, "failure", f"{type(error).__name__}: {error}")
        return {}
    _note(tool, "success", f"Added {len(text):,} characters.")
    output = {"hookEventName": "SessionStart", "additionalContext": text}
    return {"hookSpecificOutput": output}


def addition(transcript: Transcript, session: str) -> str:
    # From the whole history, so that what one summary lost is still there after the next.
    state = read_state(context_of(transcript.entries, whole=True))
    lost = reminder(state, _new_summary(transcript), ROOM)
    parts = [lost and record("Kept by Context Explorer", lost), recall_note(session)]
    return "\n".join(filter(None, parts))


def _new_summary(transcript: Transcript) -> str:
    """The summary just written; empty in Claude Code, which stores it after its hooks run."""
    for entry in reversed(transcript.entries):
        if entry.kind == "compaction":
            return "\n".join(message.text for message in (entry.message, *entry.kept))
        if entry.message.role == "assistant":
            break
    return ""


def last_outcomes(tool: str) -> Json:
    """The hook's last `success` and last `failure`, each with `at` and `detail`."""
    return first_record(_outcomes_path(tool))


def _outcomes_path(tool: str) -> Path:
    return data_dir() / f"hook-{tool}.json"


def _note(tool: str, outcome: str, detail: str) -> None:
    latest = {"at": datetime.now(UTC).isoformat(timespec="seconds"), "detail": detail[:500]}
    with suppress(OSError):
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        outcomes = last_outcomes(tool) | {outcome: latest}
        write_atomically(_outcomes_path(tool), encode(outcomes), private=True)
