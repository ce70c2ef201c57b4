"""A session's draft: what the user has chosen, pinned, edited and paid for. One file each."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from compaction import Message, Usage
from compaction.context.json_text import decode, encode
from compaction.context.json_values import Json
from compaction.formats.records import from_record, to_record
from explorer.common.atomic import write_atomically
from explorer.common.data_folder import data_dir
from explorer.common.errors import Invalid

DEFAULT_STRATEGY = "ledger"

_RESULTS = {"saved", "rewrites"}

_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Saved:
    """A strategy's result that the budget no longer changes: a model wrote it, or it was edited."""

    messages: tuple[Message, ...]
    """Without the pins and without the edit, so that either can be taken back."""
    budget: int
    entry_count: int
    """The session's, at the time."""
    notes: tuple[str, ...] = ()
    model: str = ""
    usage: Usage | None = None
    edit: str | None = None

    def to_json(self) -> Json:
        return asdict(replace(self, messages=())) | {
            "messages": [to_record(message) for message in self.messages],
            "usage": self.usage and self.usage.to_json(),
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        typed: Json = {
            "messages": tuple(map(from_record, data["messages"])),
            "notes": tuple(data["notes"]),
            "usage": data["usage"] and Usage.from_json(data["usage"]),
        }
        return cls(**data | typed)


@dataclass
class Draft:
    strategy: str = DEFAULT_STRATEGY
    budget: int | None = None
    pins: list[str] = field(default_factory=list)
    saved: dict[str, Saved] = field(default_factory=dict)
    """By strategy."""
    rewrites: dict[str, Saved] = field(default_factory=dict)
    """What a model wrote again, until it takes the place of a text that may be being edited."""


def read_draft(session_id: str) -> Draft:
    path = _path(session_id)
    try:
        data = decode(path.read_bytes())
        for name in _RESULTS & data.keys():
            data[name] = {strategy: Saved.from_json(each) for strategy, each in data[name].items()}
        return Draft(**data)
    except FileNotFoundError:
        return Draft()
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise Invalid(f"{path} cannot be read ({error}). Delete it to start afresh.") from error


@contextmanager
def revising(session_id: str) -> Iterator[Draft]:
    """Stores the draft afterwards, unless the block raises. Keep the block short."""
    with _lock:
        yield (draft := read_draft(session_id))
        document = vars(draft) | {
            name: {strategy: each.to_json() for strategy, each in getattr(draft, name).items()}
            for name in _RESULTS
        }
        (path := _path(session_id)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, encode(document), private=True)


def delete_draft(session_id: str) -> None:
    _path(session_id).unlink(missing_ok=True)


def _path(session_id: str) -> Path:
    return data_dir() / "drafts" / f"{hashlib.sha256(session_id.encode()).hexdigest()[:32]}.json"
