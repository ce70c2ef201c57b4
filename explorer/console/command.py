"""The base class of our commands, and the terminal's translation of `common.errors`."""

import asyncio
import sqlite3
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError

from explorer.common.database import storage_fault
from explorer.common.errors import EXPLAINED, as_refusal
from explorer.common.terminal import inert
from explorer.console.database import open_database

if TYPE_CHECKING:
    from explorer.console.output import Output

JSON_HELP = "print JSON only"


class Command(BaseCommand):
    """Write `add_options` and `run`. It behaves alike under `context-explorer` and `manage.py`."""

    json_help = JSON_HELP
    """Empty for a command that has no `--json`, or adds it itself."""

    opens_database = True
    """False for a command that calls `open_database` itself, if and when it needs to."""

    requires_system_checks = ()  # They would import every view.
    # Django's own options still work, but would bury the command's in its help.
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback",
        "--no-color", "--force-color", "--skip-checks",
    }  # fmt: skip

    def add_options(self, parser: ArgumentParser) -> None:
        raise NotImplementedError

    def run(self, options: Namespace, out: "Output") -> None:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_options(parser)
        if self.json_help:
            parser.add_argument("--json", action="store_true", help=self.json_help)

    def handle(self, *args: Any, **options: Any) -> None:
        from explorer.console.output import Output

        with explained():
            if self.opens_database and self._called_from_command_line:  # type: ignore[attr-defined]
                open_database()
            self.run(Namespace(**options), Output(self))


@contextmanager
def explained() -> Iterator[None]:
    """An error that is no bug becomes Django's CommandError: a message and an exit code."""
    try:
        yield
    except EXPLAINED as error:
        raise CommandError(inert(str(error)), returncode=as_refusal(error).exit_code) from error
    except (DatabaseError, sqlite3.Error, OSError) as error:
        if fault := storage_fault(error):
            raise CommandError(inert(fault)) from error
        raise


@contextmanager
def model_loop() -> Iterator[asyncio.Runner]:
    """One event loop for a command's model calls. Between them it may prompt and query."""
    from explorer import providers

    with asyncio.Runner() as loop:
        try:
            yield loop
        finally:
            loop.run(providers.shutdown())
