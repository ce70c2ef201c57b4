"""Finds the stored session that a user names. An id is never opened as a path."""

import re

from django.db.models import Q

from explorer.common.errors import NotFound
from explorer.explorations.models import SourceSession
from explorer.transcripts.stores import check_is_no_missing_file

_SHORTEST_BARE_PREFIX = 4
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class UnknownSession(NotFound, LookupError):
    pass


class AmbiguousSession(UnknownSession):
    def __init__(self, name: str, found: list[SourceSession]):
        self.sessions = found[:5]
        ids = ", ".join(session.public_id for session in self.sessions)
        super().__init__(f"{name!r} could be {ids}{', …' * (len(found) > 5)}. Type more.")


def short_id(session: SourceSession) -> str:
    """A short form of the id, almost always long enough for `resolve`."""
    name = session.key.rpartition(":")[2]
    if name.startswith(("agent-", "ses_")) and "~" not in name:
        return name[:13]
    uuid = _UUID.search(name)
    # Version 7 starts with the time, which sessions started together share.
    return uuid[0][: 13 if uuid[0][14] == "7" else 8] if uuid and "~" not in name else name


def resolve_argument(name: str) -> SourceSession:
    """Like `resolve`, for an argument that may have been meant as a file."""
    try:
        return resolve(name)
    except AmbiguousSession:
        raise
    except UnknownSession:
        check_is_no_missing_file(name)
        raise


def sessions_named(name: str) -> list[SourceSession]:
    """The one session that an id names, or the first few that it could, or none."""
    try:
        return [resolve(name)]
    except AmbiguousSession as error:
        return error.sessions
    except UnknownSession:
        return []


def resolve(name: str) -> SourceSession:
    """The session with this id, or with the only id that it is a short form of.

    The tool's prefix may be left off (`<uuid>`), and so may the end (`claude-code:7acd`, `7acd`).
    """
    name = name.strip().encode(errors="replace").decode()
    source, _, rest = name.partition(":")
    whole = Q(key=name) | Q(source=source, key=rest)
    last_part = Q(key__endswith=f":{name}") | Q(key__endswith=f"_{name}")
    attempts = [Q(public_id=name), whole, last_part | Q(source=source, key__endswith=f":{rest}")]
    if rest or len(name) >= _SHORTEST_BARE_PREFIX:
        start = Q(public_id__startswith=name) | Q(key__startswith=name)
        attempts += [start & Q(parent=None), start | Q(key__regex=f"[:_]{re.escape(name)}")]
    for attempt in attempts if 0 < len(name) < 2000 else ():
        found = list(SourceSession.objects.filter(attempt)[:6])
        if len(found) == 1:
            return found[0]
        if found:
            raise AmbiguousSession(name, found)
    raise UnknownSession(
        f"There is no session {name[:200]!r}. `context-explorer sessions list --all` shows the ids."
    )
