"""What a module of this package hands to the `sessions` command, and the options they share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from explorer.console.output import Output
from explorer.explorations.models import SessionQuerySet, SourceSession
from explorer.explorations.sync.syncer import SyncReport
from explorer.transcripts.registry import SOURCES


@dataclass(frozen=True, slots=True)
class Invocation:
    options: Namespace
    out: Output
    synced: SyncReport
    """Every subcommand runs after a sync."""


@dataclass(frozen=True, slots=True)
class Subcommand:
    name: str
    help: str
    run: Callable[[Invocation], None]
    add_arguments: Callable[[ArgumentParser], None]
    """`--json` and `--sessions-dir` are added for it."""


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 999,999,999")
    return int(text)


def add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("--project", metavar="DIR", help="only sessions in or below this folder")
    parser.add_argument("--source", choices=sorted(SOURCES), help="only this tool's sessions")
    parser.add_argument("--days", type=positive, help="only sessions of the last DAYS days")


def filtered(options: Namespace, default_days: int | None = None) -> SessionQuerySet:
    """The sessions that the options of `add_filters` choose."""
    project = options.project or ""
    if project and (folder := Path(project).expanduser()).is_dir() and not folder.is_absolute():
        project = str(folder.resolve())
    days = options.days and min(options.days, 36_500)
    return SourceSession.objects.matching(
        days=days or default_days, project=project, source=options.source or ""
    )
