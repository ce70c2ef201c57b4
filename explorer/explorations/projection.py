"""A project's Source Sessions and Explorations, for a plain script. Django starts on first use."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from explorer.explorations.exploration import Exploration

if TYPE_CHECKING:
    from explorer.explorations.models import SessionQuerySet, SourceSession


T = TypeVar("T")
ProjectPath = str | os.PathLike[str]


class Projection(NamedTuple):
    sessions: "list[SourceSession]"
    """Newest first. A sub-agent is under its parent's `subagents`."""
    explorations: list[Exploration]
    """The default Exploration of each, in the same order."""


def project_sessions(project_path: ProjectPath) -> Projection:
    """Every tool's sessions in this folder or below it, after a sync."""
    sessions = _synced(project_path, lambda chosen: list(chosen.top_level()))
    defaults = [Exploration.of([s], s.title or s.public_id, kind="default") for s in sessions]
    return Projection(sessions, defaults)


def infer_explorations(project_path: ProjectPath) -> list[Exploration]:
    """Virtual Explorations of the sessions that seem to be one piece of work, latest first."""

    def infer(chosen: "SessionQuerySet") -> list[Exploration]:
        from explorer.explorations.inferred import infer_groups

        return [group.exploration for group in infer_groups(chosen.top_level())]

    return _synced(project_path, infer)


def search_exploration(project_path: ProjectPath, text: str) -> Exploration:
    """The virtual Exploration of the project's sessions that mention this."""

    def find(chosen: "SessionQuerySet") -> Exploration:
        from explorer.explorations.search.rounds import from_search

        return from_search(text, chosen)

    return _synced(project_path, find)


def sessions_in(project_path: ProjectPath) -> "SessionQuerySet":
    """A project's sessions, whether their tool recorded its path as given or resolved."""
    from explorer.explorations.models import SourceSession

    folder = Path(project_path).expanduser()
    matching = SourceSession.objects.matching
    chosen = matching(project=str(folder.resolve())) | matching(project=str(folder.absolute()))
    return chosen | matching(project=str(project_path)) if str(project_path) else chosen


def _synced(project_path: ProjectPath, read: Callable[["SessionQuerySet"], T]) -> T:
    def work() -> T:
        _start_django()
        from explorer.explorations.sync.syncer import sync

        sync()
        return read(sessions_in(project_path))

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # as in a notebook, where Django refuses to query
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    return work()


def _start_django() -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        from explorer.common.startup import configure

        configure()
        django.setup()
        from explorer.common.database import migrate_if_needed

        migrate_if_needed()
