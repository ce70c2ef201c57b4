"""One conversation of a file that has several, named as `FILE#2` or `FILE#ID`."""

import os
import shlex
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.transcript import Transcript

_LISTED = 20
_SHORTEST_ID = 8


class SeveralSessions(TranscriptError):
    pass


def split_choice(name: str | Path) -> tuple[Path, str]:
    """The file, and what follows its `#`. A file whose own name has one is taken whole."""
    path = Path(name).expanduser()
    file, _, choice = str(path).rpartition("#")
    is_choice = not os.path.exists(path) and os.path.isfile(file)  # noqa: PTH110, PTH113 (no raise)
    return (Path(file), choice) if is_choice else (path, "")


def choose(transcripts: Iterable[Transcript], path: Path, choice: str) -> Transcript:
    """The chosen session, found by reading no further than needed. Sub-agents do not count."""
    numbered = enumerate(_top_level(transcripts), 1)
    lines, number, transcript = [], 0, None
    for number, transcript in numbered if choice else islice(numbered, _LISTED + 1):
        if choice == str(number) or _has_id(transcript, choice):
            return transcript
        if number <= _LISTED:
            day = f"{transcript.started_at:%Y-%m-%d}  " if transcript.started_at else ""
            lines.append(f"{f'#{number}':>5}  {day}{transcript.title or 'Untitled'}")
    if transcript is None:
        raise TranscriptError("It holds no conversation.")
    if number == 1 and not choice:
        return transcript
    held = f"more than {_LISTED}" if number > _LISTED and not choice else f"{number:,}"
    fault = f"and none is #{choice}" if choice else "not one"
    raise SeveralSessions(
        "\n".join(
            [
                f"{path} holds {held} session{'s' * (number > 1)}, {fault}:",
                *lines,
                f"Choose one by its number, as in {shlex.quote(f'{path}#1')}. Or store them all "
                f"with `context-explorer sessions add {shlex.quote(str(path))}`, and name one by "
                "its id from `context-explorer sessions list --all`.",
            ]
        )
    )


def _has_id(transcript: Transcript, start: str) -> bool:
    names = transcript.id, transcript.key
    return len(start) >= _SHORTEST_ID and any(name.startswith(start) for name in names)


def _top_level(transcripts: Iterable[Transcript]) -> Iterator[Transcript]:
    seen = set()
    for transcript in transcripts:
        if transcript.parent_id not in seen:
            yield transcript
        seen.add(transcript.id)
