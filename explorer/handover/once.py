"""Writing a context into a tool's store once, however often the button is pressed."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from compaction import Message, Sizer
from compaction.context.json_text import encode
from compaction.formats.records import to_record
from explorer.handover.resume import Handover


@dataclass(frozen=True, slots=True)
class Written:
    label: str
    command: str
    tokens: int
    path: Path
    size: int

    @property
    def is_unused(self) -> bool:
        """The tool adds to the file as soon as it goes on with the session."""
        return self.path.is_file() and self.path.stat().st_size == self.size


_lock = threading.Lock()
_written: dict[tuple[object, ...], Written] = {}


def fingerprint(messages: Iterable[Message]) -> str:
    return hashlib.sha256(encode([to_record(message) for message in messages])).hexdigest()[:16]


def write_once(handover: Handover, messages: Iterable[Message]) -> Written:
    """If a session was already written from these `messages` and is still unused, it is that."""
    session = handover.session
    key = (handover.path.parent, session.project, session.continued_from, fingerprint(messages))
    with _lock:
        if key not in _written or not _written[key].is_unused:
            handover.write()
            tokens, size = Sizer().total(session.messages), handover.path.stat().st_size
            _written[key] = Written(
                handover.store.label, handover.command(), tokens, handover.path, size
            )
        return _written[key]
