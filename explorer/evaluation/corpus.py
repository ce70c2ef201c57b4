"""The sessions in the files and folders that the user named, read one file at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from explorer.common.errors import NotFound
from explorer.transcripts.base.files import Reading, TranscriptError
from explorer.transcripts.registry import detect, files_in, read_sessions
from explorer.transcripts.transcript import Transcript


class Corpus:
    def __init__(self, paths: Iterable[Path]) -> None:
        named = [path.expanduser().resolve() for path in paths]
        for path in named:
            if not (path.is_file() or path.is_dir()):
                raise NotFound(f"There is no file or folder {path}.")
        found = (sorted(files_in(path)) if path.is_dir() else [path] for path in named)
        self.files = list(dict.fromkeys(file for files in found for file in files))
        self.unread: dict[Path, str] = {}
        """Why each file that gave no session did not."""
        self._skipped: dict[Path, Counter[str]] = {}
        self._origins: dict[str, str] = {}

    @property
    def skipped(self) -> Counter[str]:
        """The records that could not be read in the other files, by reason."""
        return sum(self._skipped.values(), Counter())

    def sessions(self, file: Path) -> Iterator[Transcript]:
        reading = Reading(file)
        try:
            for transcript in read_sessions(reading, detect(file)):
                if origin := transcript.forked_from or transcript.parent_id:
                    self._origins[transcript.id] = origin
                yield transcript
            self._skipped[file] = reading.skipped
        except (TranscriptError, OSError) as error:
            self.unread[file] = str(error)

    def family(self, session: str) -> str:
        """The session that this one was forked from, continues or works for, at any remove."""
        line = [session]
        while (origin := self._origins.get(line[-1])) and origin not in line:
            line.append(origin)
        return line[-1]
