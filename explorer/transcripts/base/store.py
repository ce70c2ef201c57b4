"""What a writer tells the registry about its tool, and the session that it is given to write."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from compaction.context.json_values import Json
from compaction.context.messages import Message
from explorer.common.errors import NotFound

MARK = "contextExplorer"
"""A key of ours on the first row of a session that we wrote. The tools pass over it."""


def new_id() -> str:
    """A UUID of version 7, which starts with the time: Codex and pi sort by it."""
    random = secrets.randbits(76)
    milliseconds = time.time_ns() // 1_000_000
    return str(UUID(int=milliseconds << 80 | 7 << 76 | random & ~(3 << 62) | 2 << 62))


@dataclass(frozen=True, slots=True, kw_only=True)
class NewSession:
    messages: Sequence[Message]
    """Without a system prompt or reasoning, and with no calls but the tool's own."""
    title: str
    project: Path
    continued_from: str
    """The id of the Source Session that it carries on."""
    model: str = ""
    """The model of the earlier session, if that was in the same tool."""
    id: str = field(default_factory=new_id)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def timestamp(self) -> str:
        """Every row bears it, which tells them from the rows that the tool adds later."""
        return self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def mark(self) -> Json:
        return {MARK: {"continuedFrom": self.continued_from, "at": self.timestamp}}


@dataclass(frozen=True, slots=True, kw_only=True)
class Store:
    """Where a coding tool keeps the sessions that it can resume."""

    name: str
    label: str
    resume_command: tuple[str, ...]
    """The session's id follows it."""
    home: Callable[[], Path]
    """The tool's own folder, which is there once the tool has been used."""
    sessions_of: Callable[[Path], Iterable[Path]]
    """The files of the sessions that were started in a project's folder."""
    path_of: Callable[[NewSession], Path]
    rows_of: Callable[[NewSession], Iterable[Json]]
    new_id: Callable[[], str] = new_id

    @property
    def is_installed(self) -> bool:
        return self.home().is_dir() or shutil.which(self.resume_command[0]) is not None

    def check_installed(self) -> None:
        if not self.is_installed:
            raise NotFound(
                f"{self.label} was not found: there is no {self.home()}, and no "
                f"`{self.resume_command[0]}` on the PATH. Install it and run it once."
            )
