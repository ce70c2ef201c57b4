"""The `context-explorer` command: the server, and every management command by name."""

import argparse
import os
import sqlite3
import sys

import django
from django.core import management
from django.db import DatabaseError

from explorer.common.startup import configure, loading_modules

PROGRAM = "context-explorer"
DISTRIBUTION = "context-explorer-workbench"

# These see to the database themselves, or must find it as it is.
_NO_MIGRATING = {
    "check", "makemigrations", "migrate", "runserver", "serve", "showmigrations", "sqlmigrate",
}  # fmt: skip
_FOR_DEVELOPERS = {"migrate", "runserver"}


def main() -> None:
    match sys.argv[1:]:
        case ["--version" | "version"]:
            from importlib.metadata import version

            print(PROGRAM, version(DISTRIBUTION))
        case ["-h" | "--help" | "help"]:
            _set_up()
            _overview().print_help()
        case ["help", name]:
            _run(name, ["--help"])
        case [name, *arguments] if not name.startswith("-"):
            _run(name, arguments)
        case arguments:
            _run("serve", arguments)


def _set_up() -> None:
    configure()
    with loading_modules():
        django.setup()


def _run(name: str, arguments: list[str]) -> None:
    try:
        _set_up()
        _dispatch(name, arguments)
        sys.stdout.flush()
    except management.CommandError as error:
        sys.exit(f"CommandError: {error}")
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again while exiting.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (DatabaseError, sqlite3.Error, OSError) as error:
        from explorer.common.database import storage_fault

        if fault := storage_fault(error):
            sys.exit(f"CommandError: {fault}")
        raise
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(name: str, arguments: list[str]) -> None:
    from explorer.common.database import migrate_if_needed

    commands = management.get_commands()
    if name not in commands:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, commands, 1))
        raise management.CommandError(f"There is no command {name!r}.{guess} See {PROGRAM} --help.")
    if name not in _NO_MIGRATING and not {"-h", "--help"} & set(arguments):
        migrate_if_needed()
    command = management.load_command_class(commands[name], name)
    # Django's own options still work, but would bury the command's in its help.
    command.suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback",
        "--no-color", "--force-color", "--skip-checks",
    }  # fmt: skip
    if commands[name].startswith("explorer"):
        command.requires_system_checks = []  # They would import every view.
    command.run_from_argv([PROGRAM, name, *arguments])


def _overview() -> argparse.ArgumentParser:
    from explorer.management.commands.serve import add_serve_arguments

    parser = argparse.ArgumentParser(
        PROGRAM,
        usage="%(prog)s [options]\n       %(prog)s COMMAND [--help] ...",
        description="See what is in a conversation's context, what asking about it costs, and "
        "what compacting it would lose. With no command, it serves the app.",
        epilog="CONTEXT_EXPLORER_DIR sets the data folder, and CONTEXT_EXPLORER_MODEL the default "
        "model (provider/model). Variables are also read from .env.",
    )
    add_serve_arguments(parser)
    parser.add_argument("--version", action="store_true", help="print the version")
    listing = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, app in sorted(management.get_commands().items()):
        if app.startswith("explorer") and name not in _FOR_DEVELOPERS:
            summary = management.load_command_class(app, name).help.split(". ")[0]
            listing.add_parser(name, help=summary.strip().rstrip(".").replace("%", "%%"))
    return parser
