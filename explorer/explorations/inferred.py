"""Virtual Explorations inferred from project, branch, time and shared files. No model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from compaction.context.text import count
from explorer.explorations.exploration import Exploration
from explorer.explorations.models import SourceSession

_TRUNKS = {"", "HEAD", "dev", "develop", "main", "master", "trunk"}
_SAME_BRANCH = timedelta(days=14)
_SAME_FILES = timedelta(days=3)
_SAME_SITTING = timedelta(minutes=15)
_LEAST_OVERLAP = 0.3
_LOOK_BACK = 20
"""How many of a project's earlier sessions each is compared with, which keeps the work linear."""


@dataclass(frozen=True, slots=True)
class Group:
    sessions: list[SourceSession]
    """Oldest first."""
    exploration: Exploration


@dataclass(slots=True)
class _Work:
    """What grouping needs to know about one session."""

    session: SourceSession
    branch: str
    files: frozenset[str]
    group: int = 0


def infer_groups(sessions: Iterable[SourceSession]) -> list[Group]:
    """The groups of two or more, the latest first.

    A session joins one earlier group at most, so one that touches everything welds none together.
    """
    projects: dict[str, list[_Work]] = defaultdict(list)
    for session in sorted(sessions, key=lambda session: (session.started_at, session.pk)):
        if session.project:
            branch = "" if session.branch in _TRUNKS else session.branch
            projects[session.project].append(_Work(session, branch, _relative_files(session)))
    groups = [group for works in projects.values() for group in _groups_of(works)]
    return sorted(groups, key=lambda g: max(s.updated_at for s in g.sessions), reverse=True)


def _groups_of(works: list[_Work]) -> Iterator[Group]:
    members: dict[int, list[_Work]] = defaultdict(list)
    branches: dict[int, str] = {}
    reasons: dict[int, set[str]] = defaultdict(set)
    for index, work in enumerate(works):
        ties = [
            (*tie, earlier.group)
            for earlier in works[max(index - _LOOK_BACK, 0) : index]
            if not work.branch or branches.get(earlier.group, work.branch) == work.branch
            if (tie := _tie(earlier, work))
        ]
        _, reason, work.group = max(ties, default=(0, "", index))
        members[work.group].append(work)
        reasons[work.group].add(reason)
        if work.branch:
            branches[work.group] = work.branch
    for key, group in members.items():
        if len(sessions := [work.session for work in group]) > 1:
            name = branches.get(key) or sessions[0].title or sessions[0].project_name
            told = _told(group, reasons[key], branches.get(key, ""))
            yield Group(sessions, Exploration.of(sessions, name, reasons=told))


def _tie(earlier: _Work, later: _Work) -> tuple[float, str] | None:
    """The strength and kind of the link between two sessions, or `None` if they have none."""
    gap = later.session.started_at - earlier.session.updated_at
    if later.session.forked_from == earlier.session.public_id:
        return 3, "fork"
    if later.branch and later.branch == earlier.branch and gap <= _SAME_BRANCH:
        return 2, "branch"
    shared = len(earlier.files & later.files)
    fewest = min(len(earlier.files), len(later.files))
    if shared >= 2 and shared >= _LEAST_OVERLAP * fewest and gap <= _SAME_FILES:
        return shared / fewest, "files"
    if gap <= _SAME_SITTING and (shared or not fewest):
        return 0.1, "time"
    return None


def _told(group: list[_Work], signs: set[str], branch: str) -> list[str]:
    uses = Counter(name for work in group for name in work.files)
    wording = {
        "fork": "one resumes another",
        "branch": f"branch {branch}",
        "files": count(sum(number > 1 for number in uses.values()), "shared file"),
        "time": "one sitting",
    }
    return [words for sign, words in wording.items() if sign in signs]


def _relative_files(session: SourceSession) -> frozenset[str]:
    """A session's files relative to its project, since some tools record absolute paths."""
    root = session.project.replace("\\", "/").rstrip("/") + "/"
    names = (name.replace("\\", "/") for name in session.files)
    return frozenset(name.removeprefix(root).removeprefix("./") for name in names)
