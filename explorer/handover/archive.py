"""What a resumed session left behind, kept for `recall`.

It is a copy: the tools delete old sessions, and a Run or a database has no file to point at.
"""

from collections.abc import Iterable
from pathlib import Path

from compaction.context.json_text import decode, encode
from compaction.context.messages import Message
from compaction.formats.records import from_record, to_record
from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid
from explorer.transcripts.stores import native_id


def archive_path(session: str) -> Path:
    return data_dir() / "recall" / f"{native_id(session) or 'none'}.json"


def save_archive(session: str, earlier: str, messages: Iterable[Message]) -> None:
    """`messages` are all that was said in `earlier`, which `session` carries on."""
    path = archive_path(session)
    for folder in (data_dir(), path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    document = {"continuedFrom": earlier, "messages": [to_record(m) for m in messages]}
    write_atomically(path, encode(document), private=True)


def read_archive(path: Path) -> tuple[str, list[Message]]:
    """The earlier session's id, and its messages."""
    try:
        document = decode(path.read_bytes())
        return document["continuedFrom"], list(map(from_record, document["messages"]))
    except (OSError, ValueError, TypeError, LookupError) as error:
        raise Invalid(f"{path} cannot be read ({error}). Delete it to go on without it.") from error
