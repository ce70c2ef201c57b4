"""A session's report together with its entries, and reading both from a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Self

from explorer.common.errors import invalid_if
from explorer.transcripts.base.files import Reading, TranscriptError, first_record
from explorer.transcripts.base.zipped import zipped_size
from explorer.transcripts.beats import end_of_beat
from explorer.transcripts.claude_code import reader as claude_code
from explorer.transcripts.claude_code.session_file import has_inline_subagents
from explorer.transcripts.registry import files_in, read_file, read_sessions
from explorer.transcripts.transcript import Entry, Transcript
from explorer.usage.session_report import SessionReport

_FANOUT = "fanout.jsonl"


@dataclass(frozen=True, slots=True)
class Reported:
    report: SessionReport
    entries: Callable[[], Iterable[Entry]]
    """Reads the session's entries, which only a replay needs."""
    skipped: Mapping[str, int]

    @classmethod
    def of_file(cls, path: Path) -> Self:
        skipped: Counter[str] = Counter()
        transcript = read_file(path, skipped)
        report = SessionReport.of(transcript, list(_subagents_beside(path, transcript)))
        return cls(report, lambda: transcript.entries, skipped)

    def go_to(self, beat: int) -> None:
        with invalid_if(ValueError):
            self.report.until = end_of_beat(list(self.entries()), beat)


def is_run_export(path: Path) -> bool:
    if path.is_dir():
        return (path / _FANOUT).exists() or not any(files_in(path))
    if path.name == _FANOUT or path.suffix.lower() == ".zip":
        return not zipped_size(path)
    return path.is_file() and {"runId", "fanout"} <= first_record(path).keys()


def _subagents_beside(path: Path, parent: Transcript) -> Iterator[Transcript]:
    """A Claude Code session's sub-agents: in its file, in a folder of its name, or beside it."""
    if parent.source != claude_code.NAME or parent.parent_id:
        return
    older = filterfalse(claude_code.SOURCE.ignores, sorted(path.parent.glob("agent-*.jsonl")))
    beside = (file for file in older if first_record(file).get("sessionId") == parent.key)
    for file in [path, *files_in(path.with_name(parent.key) / "subagents"), *beside]:
        with suppress(TranscriptError, OSError):
            if file == path and not has_inline_subagents(file):
                continue
            read = read_sessions(Reading(file), claude_code.SOURCE)
            yield from (transcript for transcript in read if transcript.id != parent.id)
