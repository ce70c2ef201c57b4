"""Transcripts that users upload. They are kept in the data folder, and synced like any other."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from explorer.common.limits import MIB, UPLOAD_BYTES
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.discovery import uploads_dir
from explorer.explorations.sync.syncer import sync_file
from explorer.transcripts.base.files import TranscriptError


def add_upload(name: str, chunks: Iterable[bytes]) -> list[SourceSession]:
    """Keeps a file and returns its sessions. If it is refused (TranscriptError), nothing is kept.

    It blocks while any sync is running, so call it from a thread.
    """
    uploads_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=uploads_dir()) as scratch:
        received = Path(scratch, "partial")
        folder = uploads_dir() / _receive(chunks, received)
        folder.mkdir(exist_ok=True)
        # The same bytes under another name are the same upload.
        path = received.replace(next(folder.iterdir(), folder / _safe_name(name)))
    try:
        return sync_file(path)
    except TranscriptError:
        shutil.rmtree(folder)
        raise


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
