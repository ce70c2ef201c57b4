"""Whether each tool that is here has sessions that can be read, and if not, why."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compaction.context.json_values import Json, known
from compaction.context.text import count
from explorer.transcripts.base.files import Reading, TranscriptError
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Source
from explorer.transcripts.registry import SOURCES, describe_skipped, read_sessions
from explorer.transcripts.umwelten import RUNS


@dataclass(frozen=True, slots=True)
class Finding:
    source: str
    label: str
    place: Path
    files: int
    problem: str = ""
    """Why it yields no session, or which of its folders cannot be read."""

    def __str__(self) -> str:
        return f"{self.label}, at {self.place}: {self.problem or count(self.files, 'file')}"

    def to_json(self) -> Json:
        place = str(self.place).encode(errors="replace").decode()
        return known(source=self.source, path=place, files=self.files, problem=self.problem or None)


def survey(only: str = "") -> Iterator[Finding]:
    """The tools whose folders exist. Each is read only as far as its first session."""
    for source in SOURCES.values():
        if source.name == RUNS or only not in ("", source.name):
            continue
        finding, unread = _examine(source), source.unread()
        if finding and (finding.files or not unread):
            yield finding
        if unread:
            yield Finding(source.name, source.label, unread[0], 0, unread[1])


def silent_stores(only: str = "") -> list[Finding]:
    """What to tell someone whose list is empty."""
    return [finding for finding in survey(only) if finding.problem]


def _examine(source: Source) -> Finding | None:
    search = Search()
    # Unlike Path's own, these two tests do not raise where a folder may not be entered.
    files = [path for path in source.find(search) if os.path.isfile(path)]  # noqa: PTH113
    if search.obstacles:
        place, problem = next(iter(search.obstacles.items()))
        return Finding(source.name, source.label, place, len(files), problem)
    places = [place for place in search.places if os.path.isdir(place)]  # noqa: PTH112
    if not places and not files:
        return None
    place = places[0] if places else files[0]
    return Finding(source.name, source.label, place, len(files), _why_empty(source, files))


def _why_empty(source: Source, files: list[Path]) -> str:
    fault = ""
    for path in reversed(files):
        reading = Reading(path)
        try:
            if any(transcript.entries for transcript in read_sessions(reading, source)):
                return ""
            if reading.skipped:
                fault = f"{path.name}: Records skipped: {describe_skipped(reading.skipped)}."
        except OSError as error:
            fault = f"{path.name} cannot be read: {error.strerror}."
        except TranscriptError as error:
            fault = f"{path.name}: {error}"
    if not files:
        return "It has no transcript in a known format."
    nothing = f"No conversation was found in its {count(len(files), 'file')}."
    return f"{nothing} {fault or 'The tool has saved none, or its format has changed.'}"
