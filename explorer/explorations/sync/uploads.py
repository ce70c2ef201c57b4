"""Transcripts that users upload. They are kept in the data folder, and synced like any other."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from compaction.context.json_values import Json, known
from explorer.common.errors import Invalid, NotFound
from explorer.common.limits import MIB, UPLOAD_BYTES
from explorer.explorations.lookup import AmbiguousSession, UnknownSession, resolve
from explorer.explorations.models import SourceFile
from explorer.explorations.sync.discovery import uploads_dir
from explorer.explorations.sync.identity import is_upload
from explorer.explorations.sync.syncer import Problem, Progress, expect_file, forget_file, sync_file
from explorer.transcripts.base.files import TranscriptError
from explorer.transcripts.base.zipped import zipped_size
from explorer.transcripts.registry import detect

_LARGE_BYTES = 2 * MIB


@dataclass(frozen=True, slots=True)
class Upload:
    file: SourceFile
    size: int
    added_at: datetime
    session_count: int
    """Those of which it has the stored version."""

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls.of(SourceFile.objects.get(path=str(path)))

    @classmethod
    def of(cls, file: SourceFile) -> Self:
        status = Path(file.path).stat()
        added_at = datetime.fromtimestamp(status.st_mtime, UTC)
        return cls(file, status.st_size, added_at, file.sessions.count())

    @property
    def id(self) -> str:
        return Path(self.file.path).parent.name

    @property
    def name(self) -> str:
        return Path(self.file.path).name

    @property
    def is_large(self) -> bool:
        return max(self.size, zipped_size(Path(self.file.path))) > _LARGE_BYTES

    @property
    def is_waiting(self) -> bool:
        """No sync has read it to its end yet."""
        return not self.file.signature and not self.file.error

    @property
    def problem(self) -> str:
        problem = Problem(self.file.path, self.file.error, self.file.skipped)
        return str(problem) if problem.error or problem.skipped else ""

    def delete(self) -> int:
        """With its sessions and all that is keyed to them. Returns how many sessions went."""
        removed = forget_file(path := Path(self.file.path))
        shutil.rmtree(path.parent, ignore_errors=True)
        return removed

    def to_json(self) -> Json:
        return known(
            id=self.id,
            name=self.name,
            bytes=self.size,
            addedAt=self.added_at.isoformat(),
            sessions=self.session_count,
            error=self.file.error or None,
            skipped=self.file.skipped or None,
        )


def add_file(original: Path, progress: Progress | None = None) -> Upload:
    """Keeps a copy of a file and reads it. It waits for any sync, so call it from a thread."""
    if original.is_dir():
        raise TranscriptError("It is a folder. Name a file in it, or add it with --sessions-dir.")
    try:
        file = original.open("rb")
    except OSError as error:
        raise TranscriptError(f"It cannot be read: {error.strerror}.") from error
    with file, keep(original.name, iter(lambda: file.read(MIB), b"")) as path:
        sync_file(path, progress)
    return Upload.at(path)


@contextmanager
def keep(name: str, chunks: Iterable[bytes]) -> Iterator[Path]:
    """Stores a file of a known format for the next sync. A TranscriptError takes it out again."""
    uploads_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=uploads_dir()) as scratch:
        received = Path(scratch, "partial")
        folder = uploads_dir() / _receive(chunks, received)
        folder.mkdir(exist_ok=True)
        # The same bytes under another name are the same upload.
        if not (path := next(folder.iterdir(), None)):
            path = received.replace(folder / _safe_name(name))
    try:
        detect(path)
        expect_file(path)
        yield path
    except TranscriptError:
        shutil.rmtree(folder)
        raise


def all_uploads() -> list[Upload]:
    """The newest first."""
    files = SourceFile.objects.filter(path__startswith=str(uploads_dir())).order_by("-pk")
    found = []
    for file in (file for file in files if is_upload(file.path)):
        with suppress(FileNotFoundError):  # It may be being deleted.
            found.append(Upload.of(file))
    return found


def find_upload(name: str) -> Upload:
    """By its id, or by that of one of its sessions."""
    uploads = all_uploads()
    if upload := next((each for each in uploads if each.id == name), None):
        return upload
    try:
        session = resolve(name)
    except AmbiguousSession:
        raise
    except UnknownSession:
        listed = "`context-explorer sessions uploads` lists them."
        raise NotFound(f"There is no upload {name[:200]!r}. {listed}") from None
    if upload := next((each for each in uploads if each.file.path == session.path), None):
        return upload
    raise Invalid(
        f"{session.public_id} is no upload: it is read from {session.path}. Once that is deleted, "
        "`context-explorer sessions sync --prune` drops the stored copy."
    )


def _receive(chunks: Iterable[bytes], path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > UPLOAD_BYTES:
                raise TranscriptError(
                    f"It is larger than {UPLOAD_BYTES // MIB} MB. Add its folder with "
                    "--sessions-dir instead."
                )
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()[:16]


def _safe_name(name: str) -> str:
    """A safe file name close to the upload's, since some tools take a session's id from it."""
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^A-Za-z0-9._-]", "_", last)[-150:].strip(".") or "upload.jsonl"
