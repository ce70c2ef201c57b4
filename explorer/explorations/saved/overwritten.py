"""Points saved Explorations back at an upload whose text another had replaced."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from explorer.explorations.exploration import Exploration, Member
from explorer.explorations.models import SourceSession
from explorer.explorations.saved.membership import all_saved
from explorer.explorations.saved.store import SavedExplorationStore
from explorer.explorations.signals import Version

logger = logging.getLogger(__name__)


def repoint_members(session: SourceSession, versions: Sequence[Version]) -> None:
    for exploration in all_saved()[0]:
        for member in exploration.members:
            if member.source_session_id == session.public_id:
                meant = _meant(exploration, member, versions)
                if meant and meant != session:
                    _repoint(exploration, member, meant)


def _meant(
    exploration: Exploration, member: Member, versions: Sequence[Version]
) -> SourceSession | None:
    """By its label, and by what the session showed while the member can have been added."""
    assert exploration.path and exploration.saved
    fitting = [version for version in versions if version.title == member.label] or versions
    if len({version.session for version in fitting}) > 1:
        changed = datetime.fromtimestamp(exploration.path.stat().st_mtime, UTC)
        latest = exploration.saved if member == exploration.members[0] else changed
        earlier = [version for version in fitting if version.uploaded_at <= exploration.saved]
        since = [each for each in fitting if exploration.saved < each.uploaded_at <= latest]
        fitting = earlier[-1:] + since
    sessions = {version.session for version in fitting}
    return sessions.pop() if len(sessions) == 1 else None


def _repoint(exploration: Exploration, member: Member, meant: SourceSession) -> None:
    assert exploration.path and exploration.project
    store = SavedExplorationStore(exploration.project)
    try:
        store.replace(exploration.path.name, member.source_session_id, Member.of(meant))
    except OSError as error:
        logger.warning(
            "Cannot write %s: %s. Its member %s should be %s.",
            *(exploration.path, error.strerror, member.source_session_id, meant.public_id),
        )
