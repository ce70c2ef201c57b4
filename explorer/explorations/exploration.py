"""An Exploration: the Source Sessions that belong to one piece of work, whichever tool ran them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from compaction.context.json_values import Json, known

if TYPE_CHECKING:
    from explorer.explorations.models import SourceSession


Kind = Literal["default", "virtual", "saved"]


@dataclass(frozen=True, slots=True)
class Member:
    """A reference to a Source Session, which may not be on this machine."""

    source_session_id: str
    source: str = ""
    label: str = ""

    @classmethod
    def of(cls, session: "SourceSession") -> Self:
        return cls(session.public_id, session.source, session.title)

    def to_json(self) -> Json:
        return known(
            kind="reference",
            sourceSessionId=self.source_session_id,
            source=self.source or None,
            label=self.label or None,
        )


@dataclass(frozen=True, slots=True)
class Exploration:
    name: str
    members: tuple[Member, ...] = ()
    kind: Kind = "virtual"
    id: str = ""
    reasons: tuple[str, ...] = ()
    """Why the members of a virtual Exploration were grouped."""
    saved: datetime | None = None
    path: Path | None = None
    """The manifest's path, if it is saved."""

    @classmethod
    def of(
        cls,
        sessions: Iterable["SourceSession"],
        name: str,
        *,
        kind: Kind = "virtual",
        reasons: Iterable[str] = (),
    ) -> Self:
        """An Exploration of these sessions. The same sessions always give the same id."""
        members = tuple(dict.fromkeys(map(Member.of, sessions)))
        ids = "\n".join(sorted(member.source_session_id for member in members))
        mark = hashlib.sha256(ids.encode()).hexdigest()[:12]
        return cls(name, members, kind, f"exp-{kind}-{mark}", tuple(reasons))

    @property
    def project(self) -> Path | None:
        """The folder that a saved one is kept in."""
        return self.path.parents[2] if self.path else None

    def to_json(self) -> Json:
        return known(
            id=self.id or None,
            name=self.name,
            kind=self.kind,
            saved=self.saved and self.saved.isoformat(),
            path=self.path and str(self.path),
            reasons=list(self.reasons) or None,
            members=[member.to_json() for member in self.members],
        )
