"""Every known tool by name, and which of them wrote a given file."""

import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from explorer.transcripts import gemini, message_list, opencode, umwelten
from explorer.transcripts.base.appearance import appearance
from explorer.transcripts.base.files import (
    Reading,
    TranscriptError,
    is_database,
    open_database,
    table_names,
)
from explorer.transcripts.base.search import Search
from explorer.transcripts.base.source import Sample, Source
from explorer.transcripts.base.zipped import CONVERSATIONS, is_zip
from explorer.transcripts.choice import SeveralSessions, choose, split_choice
from explorer.transcripts.claude_code import reader as claude_code
from explorer.transcripts.codex import reader as codex
from explorer.transcripts.continuation import as_continuation
from explorer.transcripts.cursor import reader as cursor
from explorer.transcripts.exports import (
    chatgpt,
    claude_ai,
    lm_studio,
    open_webui,
    sharegpt,
    training_set,
)
from explorer.transcripts.pi import reader as pi
from explorer.transcripts.transcript import Transcript

_EXPORTS = (chatgpt.SOURCE, claude_ai.SOURCE, open_webui.SOURCE, lm_studio.SOURCE, sharegpt.SOURCE)

SOURCES: dict[str, Source] = {
    source.name: source
    # Formats are tried in this order, the most distinctive first.
    for source in (
        *_EXPORTS,
        codex.SOURCE,
        gemini.SOURCE,
        opencode.SOURCE,
        cursor.SOURCE,
        pi.SOURCE,
        umwelten.RUNS_SOURCE,
        umwelten.SOURCE,
        claude_code.SOURCE,
        training_set.SOURCE,
        message_list.SOURCE,
    )
}

_RESUMED = (claude_code.SOURCE, codex.SOURCE, pi.SOURCE)
_SAMPLE_RECORDS = 50
_BESIDE_EXPORTS = (
    "user.json", "users.json", "user_settings.json", "export_manifest.json",
    "message_feedback.json", "shared_conversations.json", "projects.json", "memories.json",
)  # fmt: skip


def read_file(path: str | Path, skipped: Counter[str] | None = None) -> Transcript:
    """The session in a file of any known format, or in an umwelten session directory.

    `FILE#2` or `FILE#ID` names one session of a file that has several.
    Records that cannot be read are passed over and counted, by reason, in `skipped`.
    A file that cannot be read at all raises TranscriptError.
    """
    path, choice = split_choice(Path(path).expanduser().absolute())
    if path.is_dir() and (inside := _conversations_in(path)):
        raise TranscriptError(f"{path} is an unpacked export. Name its {inside[0].name}.")
    if path.is_dir() and not (path / umwelten.LIVE_SEGMENT).exists():
        raise TranscriptError(
            f"{path} is a folder. Name one transcript, or list those in it with "
            f"`context-explorer sessions list --all --sessions-dir {shlex.quote(str(path))}`."
        )
    reading = Reading(path / umwelten.LIVE_SEGMENT if path.is_dir() else path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise TranscriptError(f"{path} is a pipe or a device. Save the transcript as a file first.")
    try:
        found = choose(read_sessions(reading, detect(reading.path)), path, choice)
    except SeveralSessions:
        raise
    except OSError as error:
        raise TranscriptError(f"Cannot read {reading.path}: {error.strerror}.") from error
    except TranscriptError as error:
        raise TranscriptError(f"Cannot read {reading.path}. {error}") from error
    if skipped is not None:
        skipped.update(reading.skipped)
    return found


def files_in(folder: Path, search: Search | None = None) -> Iterator[Path]:
    """The files that may be transcripts, at any depth of a folder that the user named."""
    for path in (search or Search()).under(
        folder, ".jsonl", ".jsonl.zst", ".json", ".db", ".vscdb", ".zip"
    ):
        is_ignored = any(source.ignores(path) for source in SOURCES.values())
        if not is_ignored and not (path.name in _BESIDE_EXPORTS and _conversations_in(path.parent)):
            yield path


def _conversations_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("conversations*") if CONVERSATIONS.fullmatch(p.name))


def detect(path: Path) -> Source:
    """The tool that wrote a file. An unknown format is reported, never guessed at."""
    reading = Reading(path)
    sample = _sample(reading)
    for source in SOURCES.values():
        if source.recognises(sample):
            return source
    if sample.records or sample.tables or is_zip(path):
        fault = "Its format is unknown"
    elif reading.skipped:
        fault = f"It has no usable record: {describe_skipped(reading.skipped)}"
    else:
        raise TranscriptError("It is empty.")
    labels = ", ".join(sorted((source.label for source in SOURCES.values()), key=str.lower))
    raise TranscriptError(
        f"{fault}. It seems to be {appearance(sample)}. These can be read: {labels}."
    )


def read_sessions(reading: Reading, source: Source) -> Iterator[Transcript]:
    """Every session in a file. One with no messages must at least look like the tool's."""
    for transcript in source.read(reading):
        if not transcript.entries:
            sample = _sample(Reading(reading.path))
            if sample.records and not source.recognises(sample):
                raise TranscriptError(f"It is not in a format known from {source.label}.")
        yield as_continuation(transcript, reading.path) if source in _RESUMED else transcript


def label_of(source: str) -> str:
    """A tool's name as people know it. A stored session may be of one that is no longer known."""
    return SOURCES[source].label if source in SOURCES else source


def describe_skipped(skipped: dict[str, int]) -> str:
    """Such as `2 not JSON, 1 unfinished`."""
    return ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())


def _sample(reading: Reading) -> Sample:
    if is_database(reading.path):
        with open_database(reading.path) as database:
            return Sample(reading.path, [], table_names(database))
    sample = Sample(reading.path, [], set())
    for record in islice(reading.records(), _SAMPLE_RECORDS):
        sample.records.append(record)
        # Fifty whole conversations may be more than memory should hold.
        if len(sample.records) == 1 and any(export.recognises(sample) for export in _EXPORTS):
            break
    return sample
