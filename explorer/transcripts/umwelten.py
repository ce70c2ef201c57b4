"""Umwelten session directories, and our own runs, which are kept in the same format."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats import anthropic
from compaction.formats.fields import content_text, mapping, mappings, moment, string
from compaction.result import RECORD_KINDS
from explorer.common.data_folder import data_dir
from explorer.transcripts.base.builder import Builder, Draft
from explorer.transcripts.base.files import MISSHAPEN, Reading, first_record
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source, folder_from
from explorer.transcripts.transcript import Transcript

LIVE_SEGMENT = "transcript.jsonl"
NAME = "umwelten"
RUNS = "context-explorer"

_SIDE_FILES = {"meta.json", "fanout.jsonl", *(f"{kind}.jsonl" for kind in RECORD_KINDS)}


def _read(reading: Reading) -> Iterator[Transcript]:
    path = reading.path
    is_directory = path.name == LIVE_SEGMENT
    meta = first_record(path.with_name("meta.json")) if is_directory else {}
    session = Builder()
    session.title = string(meta.get("title"))
    session.project = string(meta.get("cwd"))
    session.model = string(meta.get("model"))
    session.system(string(meta.get("systemPrompt")))
    said: dict[str, Draft] = {}
    is_run = meta.get("type") == RUNS and path.parent.parent == data_dir()
    lines = (line for file in [*_frozen_segments(path), path] for line in reading.records(file))
    for line in islice(lines, _seed_length(path) if is_run else 0):
        _add(session, line, reading, said)
    seed = [draft for draft in session.drafts if not draft.is_empty] if said else []
    seed_end = len(session.drafts)
    for draft in seed:
        draft.kind = "carried" if draft.kind == "prompt" else draft.kind
    for line in lines:
        _add(session, line, reading, said)
    key = path.parent.name if is_directory else path.stem
    # Every save stamps the lines afresh, so the times in meta.json are the better ones.
    times = {"started_at": moment(meta.get("created")), "updated_at": moment(meta.get("lastUsed"))}
    if is_run:
        own_calls = sum(len(draft.calls) for draft in session.drafts[seed_end:])
        yield session.finish(RUNS, key, seeded=len(seed), tool_calls=own_calls, **times)
    else:
        yield session.finish(NAME, key, id=f"habitat-{key}", **times)


def _seed_length(path: Path) -> int:
    """A run's seed is a first turn with no question. Each of its steps is a line here."""
    turn = first_record(path.with_name("history.jsonl"))
    return 0 if turn.get("question") else len(list(mappings(turn.get("steps"))))


def _add(session: Builder, line: Json, reading: Reading, said: dict[str, Draft]) -> None:
    """`said` collects messages by uuid, by which our own runs name those that stay live."""
    session.now = moment(line.get("timestamp") or line.get("createdAt"))
    if line.get("type") == "umwelten_compaction":
        _add_compaction(session, line, reading, said)
    elif line.get("type") == "context_switch" and "context" in line:
        session.return_to(_live(line, said))
    elif line.get("type") in ("user", "assistant", "message"):
        _add_message(session, line, reading, said)
    else:
        reading.note_unknown(line)


def _add_message(session: Builder, line: Json, reading: Reading, said: dict[str, Draft]) -> None:
    message = mapping(line.get("message")) or line
    content, role = message.get("content"), message.get("role", line.get("type"))
    if not isinstance(content, str | list):
        reading.skipped[MISSHAPEN] += 1
        return
    if role == "assistant":
        reply = session.reply()
        reply.think(string(line.get("reasoning")))
        session.extend(reply, anthropic.read_reply(content))
    elif role == "system":
        session.system(content_text(content))
    elif not session.results(anthropic.read_results(content)):
        session.user(content_text(content), "injected" if line.get("isMeta") else "prompt")
    if uuid := string(line.get("uuid")):
        said[uuid] = session.drafts[-1]


def _add_compaction(session: Builder, line: Json, reading: Reading, said: dict[str, Draft]) -> None:
    if "context" not in line:
        session.compaction(string(line.get("summary")))
        return
    written = Builder()
    for each in mappings(line.get("written")):
        _add_message(written, each, reading, said)
    live = _live(line, said)
    opens_on_summary = live and live[0].role == "user" and live[0] in written.messages()
    session.compaction(live.pop(0).text if opens_on_summary else "", live)


def _live(line: Json, said: dict[str, Draft]) -> list[Message]:
    ids = line["context"] if isinstance(line["context"], list) else []
    return [said[each].message() for each in dict.fromkeys(map(string, ids)) if each in said]


def _frozen_segments(path: Path) -> list[Path]:
    return sorted(path.parent.glob("transcript.*.jsonl")) if path.name == LIVE_SEGMENT else []


def _companions(path: Path) -> list[Path]:
    return [path.with_name("meta.json"), *_frozen_segments(path)]


def _ignores(path: Path) -> bool:
    """A session directory is read through its live segment alone."""
    is_part = path.name in _SIDE_FILES or path.name.startswith("transcript.")
    return is_part and path.name != LIVE_SEGMENT and path.with_name(LIVE_SEGMENT).exists()


def _locate(search: Search) -> Iterator[Path]:
    home = folder_from("HABITAT_WORK_DIR", Path.home() / ".habitat")
    return search.matching(
        folder_from("HABITAT_SESSIONS_DIR", home / "sessions"), f"*/{LIVE_SEGMENT}"
    )


def _recognises(sample: Sample) -> bool:
    """The lines are Claude Code's, less the links between them."""
    kinds = {string(line.get("type")) for line in sample.records}
    if "umwelten_compaction" in kinds:
        return True
    if any("parentUuid" in line or "sessionId" in line for line in sample.records):
        return False
    spoken = bool(kinds & {"user", "assistant", "message"})
    return sample.path.name.startswith("transcript") and (spoken or not sample.records)


SOURCE = Source(
    name=NAME,
    label="Umwelten",
    locate=_locate,
    recognises=_recognises,
    read=_read,
    companions=_companions,
    ignores=_ignores,
)
RUNS_SOURCE = Source(
    name=RUNS,
    label="Context Explorer",
    locate=lambda search: search.matching(data_dir(), f"*/{LIVE_SEGMENT}"),
    recognises=lambda sample: sample.path.parent.parent == data_dir() and _recognises(sample),
    read=_read,
    companions=_companions,
    outlives_file=False,
)
