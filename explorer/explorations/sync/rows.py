"""A Transcript as the rows that store it. Nothing here needs Django."""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from compaction.context.json_text import decode
from compaction.context.json_values import Json
from compaction.context.messages import Message, ToolCall
from compaction.formats.plain_text import full_text
from compaction.formats.records import to_record
from explorer.explorations.search.query import spaced_out
from explorer.explorations.sync.rankings import Rankings, rankings_of
from explorer.transcripts.beats import Beat, find_beats
from explorer.transcripts.calls import CALL_COLUMNS, Call, fullness
from explorer.transcripts.overhead import Preamble
from explorer.transcripts.transcript import Entry, Transcript
from explorer.usage.measurement import measure

CALL_VALUES = ("number", "key", "preamble", "cost_usd", *CALL_COLUMNS)

_MOST_FILES = 200
_PATH_KEYS = ("file_path", "filePath", "path", "target_file", "absolute_path", "notebook_path")
_call_columns = attrgetter(*CALL_COLUMNS)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


class EntryValues(NamedTuple):
    """The columns of an EntryRow, as SQLite takes them."""

    position: int
    beat: int
    checksum: int
    kind: str
    role: str
    at: str | None
    reported_tokens: int | None
    details: str | None
    text: str
    extra: str
    grams: str


@dataclass(frozen=True, slots=True)
class Rows:
    session: dict[str, Any]
    """The fields of a SourceSession."""
    entries: list[EntryValues]
    beats: list[Beat]
    calls: list[tuple[Any, ...]]
    """Each has the columns of `CALL_VALUES`."""
    overhead: tuple[str, str] | None
    """The columns of an OverheadRow, if there is anything to put in one."""
    contents: bytes
    rankings: Rankings
    is_only_seed: bool
    """It is a Run that has added nothing to the context that it opened on."""


def rows_of(transcript: Transcript, path: Path) -> Rows:
    beats = find_beats(transcript.entries)
    numbers = [beat.number for beat in beats for _ in range(beat.start, beat.end)]
    files: Counter[str] = Counter()
    entries = [
        _entry_values(entry, n, numbers[n] if numbers else 0, files, is_seed=n < transcript.seeded)
        for n, entry in enumerate(transcript.entries)
    ]
    own = transcript.entries[transcript.seeded :]
    tools = Counter(call.name for entry in own for call in entry.message.tool_calls)
    updated_at = transcript.updated_at or datetime.fromtimestamp(path.stat().st_mtime, UTC)
    costs = [call.cost_usd for call in transcript.calls]
    session = {
        "public_id": transcript.id,
        "source": transcript.source,
        "key": transcript.key,
        "path": str(path),
        "parent_ref": transcript.parent_id,
        "forked_from": transcript.forked_from,
        "title": transcript.title,
        "project": transcript.project,
        "branch": transcript.branch,
        "model": transcript.model,
        "started_at": transcript.started_at or updated_at,
        "updated_at": updated_at,
        "entry_count": len(entries),
        "beat_count": sum(beat.number > 0 for beat in beats),
        "abandoned_prompts": transcript.abandoned_prompts,
        "compactions": sum(entry.kind == "compaction" for entry in transcript.entries),
        "context_tokens": beats[-1].context_tokens if beats else 0,
        "tool_calls": transcript.tool_calls,
        "output_tokens": transcript.output_tokens,
        "shared_output_tokens": None,  # `kinship` has yet to see it
        "fingerprint": hashlib.sha256(orjson.dumps([row.checksum for row in entries])).hexdigest(),
        "rank": transcript.rank,
        "revision": transcript.revision,
        "tools": dict(tools.most_common()),
        "files": [name for name, _ in files.most_common(_MOST_FILES)],
        **_spending(transcript.calls, costs),
    }
    contents = measure(
        transcript.entries, transcript.calls, transcript.attachments, transcript.project
    )
    place = transcript.project, transcript.source, updated_at
    rankings = rankings_of(transcript.calls, contents, *place)
    return Rows(
        session,
        entries,
        beats,
        *_call_values(transcript, costs),
        contents.pack(),
        rankings,
        is_only_seed=not own,
    )


def stored_time(moment: datetime | None) -> str | None:
    """A time in UTC as Django writes it."""
    return moment.isoformat(" ").removesuffix("+00:00") if moment else None


def _spending(calls: Sequence[Call], costs: list[float | None]) -> Json:
    """As if no call were a copy. `kinship` corrects that."""
    known = [cost for cost in costs if cost is not None]
    tokens, window = fullness(calls) or (None, None)
    return {
        "call_count": len(calls),
        "unpriced_calls": len(calls) - len(known),
        "cost_usd": sum(known) if known else None,
        "reported_tokens": tokens,
        "window": window,
        "fullness": tokens / window if tokens and window else None,
    }


def _call_values(
    transcript: Transcript, costs: list[float | None]
) -> tuple[list[tuple[Any, ...]], tuple[str, str] | None]:
    places: dict[Preamble, int] = {}
    calls = []
    for number, (call, cost) in enumerate(zip(transcript.calls, costs, strict=True)):
        place = places.setdefault(call.preamble, len(places)) if call.preamble else None
        at, *others = _call_columns(call)
        calls.append((number, call.id, place, cost, stored_time(at), *others))
    preambles = [[list(map(list, p.parts)), p.system_mark, p.tools_mark] for p in places]
    attachments = [[position, *part] for position, part in transcript.attachments]
    overhead = orjson.dumps(preambles).decode(), orjson.dumps(attachments).decode()
    return calls, overhead if preambles or attachments else None


def _entry_values(
    entry: Entry, position: int, beat: int, files: Counter[str], *, is_seed: bool
) -> EntryValues:
    message = entry.message
    record: Json = to_record(message)
    del record["role"]
    if is_seed:  # Its text stays in the details, where no search looks.
        message = Message(message.role)
    else:
        record.pop("text", None)
    if entry.kept:
        record["kept"] = [to_record(kept) for kept in entry.kept]
    details = orjson.dumps(record) if record else b""
    # Times stay out of the checksum: some tools stamp every line afresh on each save.
    checksum = zlib.crc32(f"{beat} {entry.kind} {message.role} {entry.reported_tokens}".encode())
    checksum = zlib.crc32(message.text.encode(), zlib.crc32(details, checksum))
    searchable = [message.reasoning] if message.reasoning else []
    for call in message.tool_calls:
        searchable += [call.name, *_input_texts(call, files)]
    if message.role == "tool" and (unescaped := full_text(message)) != message.text:
        searchable.append(unescaped)  # code inside JSON, as a person would paste it
        checksum = zlib.crc32(b"unescaped", checksum)
    extra = "\n".join(searchable)
    return EntryValues(
        position,
        beat,
        checksum,
        entry.kind,
        message.role,
        stored_time(entry.at),
        entry.reported_tokens,
        details.decode() or None,
        message.text,
        extra,
        " ".join(filter(None, map(spaced_out, (message.text, extra)))),
    )


def _input_texts(call: ToolCall, files: Counter[str]) -> Iterator[str]:
    """The values in a call's input without JSON's escapes. The paths among them go in `files`."""
    try:
        pending = [decode(call.arguments, strict=True)]
    except ValueError:
        pending = [call.arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            if "*** Begin Patch" in value:
                files.update(_PATCHED_FILE.findall(value))
            yield value
        elif isinstance(value, dict):
            for key in _PATH_KEYS:
                if isinstance(name := value.get(key), str) and name.strip("./"):
                    files[name] += 1
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)
        elif value is not None:
            yield str(value)
