"""The subcommands of `sessions` and `explorations`, and the options that they share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.console.command import JSON_HELP
from explorer.console.output import Output
from explorer.transcripts.registry import SOURCES

if TYPE_CHECKING:  # The commands that take a file use these options before Django is set up.
    from explorer.explorations.models import SessionQuerySet
    from explorer.explorations.sync.syncer import SyncReport


@dataclass(frozen=True, slots=True)
class Invocation:
    options: Namespace
    out: Output
    synced: "SyncReport"
    """The report of the sync that ran before the subcommand."""


@dataclass(frozen=True, slots=True)
class Subcommand:
    name: str
    help: str
    run: Callable[[Invocation], None]
    add_arguments: Callable[[ArgumentParser], None]
    """`--json` and `--sessions-dir` are added for it."""


def add_subcommands(
    parser: ArgumentParser, subcommands: Iterable[Subcommand], kind: str = "subcommand"
) -> list[ArgumentParser]:
    """Adds and returns a parser for each. The user's choice is stored in the option `kind`."""
    choices = parser.add_subparsers(title=f"{kind}s", metavar=kind.upper(), required=True)
    for each in subcommands:
        own = choices.add_parser(each.name, help=each.help, description=each.help)
        each.add_arguments(own)
        add_sessions_dir(own)
        own.add_argument("--json", action="store_true", help=JSON_HELP)
        own.set_defaults(**{kind: each})
    return list(choices.choices.values())


def add_sessions_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sessions-dir",
        action="append",
        default=[],
        metavar="DIR",
        help="also read the transcripts in this folder, now and from now on",
    )


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="PROVIDER/MODEL", help="by default, the model that a new run starts with"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 999,999,999")
    return int(text)


def add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("--project", metavar="DIR", help="only sessions in or below this folder")
    parser.add_argument("--source", choices=sorted(SOURCES), help="only this tool's sessions")
    parser.add_argument("--days", type=positive, help="only sessions of the last DAYS days")


def chosen_project(options: Namespace) -> str:
    project: str = options.project or ""
    if project and (folder := Path(project).expanduser()).is_dir() and not folder.is_absolute():
        return str(folder.resolve())
    return project


def filtered(options: Namespace, default_days: int | None = None) -> "SessionQuerySet":
    """The sessions that the options of `add_filters` choose."""
    from explorer.explorations.models import SourceSession

    days = options.days and min(options.days, 36_500)
    return SourceSession.objects.matching(
        days=days or default_days, project=chosen_project(options), source=options.source or ""
    )


def narrowed(options: Namespace) -> "SessionQuerySet | None":
    """As `filtered`, but `None` if no filter was given: a search of everything is faster."""
    return filtered(options) if options.project or options.source or options.days else None
