"""The files of a run's directory, and `meta.json`, which records the others' sizes."""

from collections.abc import Mapping
from pathlib import Path

from compaction.context.json_text import decode
from compaction.context.json_values import Json, known
from compaction.result import RECORD_KINDS
from explorer.runs.files.directory import disk, transcript
from explorer.runs.files.directory.fanout_log import FANOUT, fanout_line
from explorer.runs.files.directory.history_log import HISTORY, history_lines, row_json
from explorer.runs.files.directory.snapshot import Snapshot
from explorer.runs.store.shapes import timestamp

META = "meta.json"
SESSION_TYPE = "context-explorer"
FORMAT_VERSION = 1


def render(run_id: str) -> dict[str, bytes]:
    """The content of each of a run's files by name, `meta.json` last. Empty with no turns."""
    snapshot = Snapshot.of(run_id)
    if not snapshot.turns:
        return {}
    lines = transcript.segments(snapshot) | transcript.learnings(snapshot)
    files = {name: disk.jsonl(content) for name, content in lines.items()}
    files[FANOUT] = disk.jsonl(fanout_line(*entry) for entry in snapshot.timeline())
    files[HISTORY] = disk.jsonl(history_lines(snapshot))
    sizes = {name: len(content) for name, content in files.items()}
    return files | {META: meta_file(snapshot, sizes)}


def meta_file(snapshot: Snapshot, sizes: Mapping[str, int]) -> bytes:
    run = snapshot.run
    meta: Json = known(
        sessionId=run.id,
        created=timestamp(run.created_at),
        lastUsed=timestamp(run.updated_at),
        type=SESSION_TYPE,
        formatVersion=FORMAT_VERSION,
        title=run.title,
        provider=run.answer_ref.provider,
        model=run.answer_ref.name,
        systemPrompt=run.system_prompt,
        run=row_json(run),
        switchCount=len(snapshot.numbers),
        switchInForce=snapshot.numbers.get(run.switch_id or 0),
        files=dict(sorted(sizes.items())),
    )
    return disk.jsonl([meta])


def read_meta(folder: Path) -> Json:
    """The folder's `meta.json`, or an empty object if it cannot be read."""
    try:
        meta = decode((folder / META).read_bytes())
    except (OSError, ValueError):
        return {}
    return meta if isinstance(meta, dict) else {}


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make the folder hold these files of a run and no older ones. Others' files are left."""
    folder.mkdir(parents=True, exist_ok=True)
    learnings = [folder / f"{kind}.jsonl" for kind in RECORD_KINDS]
    for path in [*folder.glob(transcript.FROZEN_SEGMENTS), *learnings]:
        if path.name not in files:
            path.unlink(missing_ok=True)
    for name, content in files.items():
        disk.replace(folder / name, content)
