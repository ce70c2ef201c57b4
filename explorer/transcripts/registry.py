"""Every known tool by name, and which of them wrote a given file."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from explorer.transcripts import gemini, message_list, opencode, umwelten
from explorer.transcripts.base.files import (
    Reading,
    TranscriptError,
    is_database,
    open_database,
    table_names,
)
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source
from explorer.transcripts.claude_code import reader as claude_code
from explorer.transcripts.codex import reader as codex
from explorer.transcripts.continuation import as_continuation
from explorer.transcripts.cursor import reader as cursor
from explorer.transcripts.pi import reader as pi
from explorer.transcripts.transcript import Transcript

SOURCES: dict[str, Source] = {
    source.name: source
    # Formats are tried in this order, the most distinctive first.
    for source in (
        codex.SOURCE,
        gemini.SOURCE,
        opencode.SOURCE,
        cursor.SOURCE,
        pi.SOURCE,
        umwelten.RUNS_SOURCE,
        umwelten.SOURCE,
        claude_code.SOURCE,
        message_list.SOURCE,
    )
}

_RESUMED = (claude_code.SOURCE, codex.SOURCE, pi.SOURCE)
_SAMPLE_RECORDS = 50


def read_file(path: str | Path, skipped: Counter[str] | None = None) -> Transcript:
    """The session in a file of any known format, or in an umwelten session directory.

    Records that cannot be read are passed over and counted, by reason, in `skipped`.
    A file that cannot be read at all raises TranscriptError.
    """
    path = Path(path).expanduser().absolute()
    reading = Reading(path / umwelten.LIVE_SEGMENT if path.is_dir() else path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise TranscriptError(f"{path} is a pipe or a device. Save the transcript as a file first.")
    try:
        found = list(read_sessions(reading, detect(reading.path)))
    except OSError as error:
        raise TranscriptError(f"Cannot read {reading.path}: {error.strerror}.") from error
    except TranscriptError as error:
        raise TranscriptError(f"Cannot read {reading.path}. {error}") from error
    if skipped is not None:
        skipped.update(reading.skipped)
    ids = {transcript.id for transcript in found}
    roots = [transcript for transcript in found if transcript.parent_id not in ids] or found
    if len(roots) != 1:
        raise TranscriptError(
            f"{path} holds {len(roots)} sessions, not one. To name a session by its id, add the "
            "folder with `context-explorer sessions list --all --sessions-dir FOLDER`."
        )
    return roots[0]


def files_in(folder: Path, search: Search | None = None) -> Iterator[Path]:
    """The files that may be transcripts, at any depth of a folder that the user named."""
    for path in (search or Search()).under(
        folder, ".jsonl", ".jsonl.zst", ".json", ".db", ".vscdb"
    ):
        if not any(source.ignores(path) for source in SOURCES.values()):
            yield path


def detect(path: Path) -> Source:
    """The tool that wrote a file. An unknown format is reported, never guessed at."""
    reading = Reading(path)
    sample = _sample(reading)
    for source in SOURCES.values():
        if source.recognises(sample):
            return source
    if sample.records or sample.tables:
        labels = ", ".join(sorted(source.label for source in SOURCES.values()))
        raise TranscriptError(f"Its format is unknown. These can be read: {labels}.")
    if reading.skipped:
        raise TranscriptError(f"It has no usable record: {describe_skipped(reading.skipped)}.")
    raise TranscriptError("It is empty.")


def read_sessions(reading: Reading, source: Source) -> Iterator[Transcript]:
    """Every session in a file. One with no messages must at least look like the tool's."""
    for transcript in source.read(reading):
        if not transcript.entries:
            sample = _sample(Reading(reading.path))
            if sample.records and not source.recognises(sample):
                raise TranscriptError(f"It is not in a format known from {source.label}.")
        yield as_continuation(transcript, reading.path) if source in _RESUMED else transcript


def describe_skipped(skipped: dict[str, int]) -> str:
    """Such as `2 not JSON, 1 unfinished`."""
    return ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())


def _sample(reading: Reading) -> Sample:
    if is_database(reading.path):
        with open_database(reading.path) as database:
            return Sample(reading.path, [], table_names(database))
    return Sample(reading.path, list(islice(reading.records(), _SAMPLE_RECORDS)), set())
