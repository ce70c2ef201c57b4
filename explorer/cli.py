"""The `context-explorer` command: the server, and every management command by name.

Django is imported late, since the commands that a coding tool runs do without it.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.common.startup import configure, loading_modules, set_up_django
from explorer.common.terminal import inert, say
from explorer.management import agents
from explorer.management.overview import overview

PROGRAM = "context-explorer"
DISTRIBUTION = "context-explorer-workbench"

# Django's commands that see to the database themselves, or must find it as it is.
_NO_MIGRATING = {"check", "makemigrations", "migrate", "runserver", "showmigrations", "sqlmigrate"}
# They may do without Django's set-up, or must first be told which data folder is meant.
_SET_UP_BY_THEMSELVES = {"compact", "report", "restore", "resume"}


def main() -> None:
    match sys.argv[1:]:
        case ["--version" | "version"]:
            from importlib.metadata import version

            say(f"{PROGRAM} {version(DISTRIBUTION)}")
        case ["-h" | "--help" | "help"]:
            overview(PROGRAM).print_help()
        case ["help", name]:
            _run(name, ["--help"])
        case [name, *arguments] if name in agents.NAMES:
            _run_for_agent(name, arguments)
        case [name, *arguments] if not name.startswith("-"):
            _run(name, arguments)
        case arguments:
            _run("serve", arguments)


def manage() -> None:
    """`manage.py`: Django's own front end to the same commands."""
    from django.core import management

    from explorer.console.command import explained

    configure()
    with _exiting(), _reporting(), explained():
        management.execute_from_command_line(sys.argv)


@contextmanager
def _exiting() -> Iterator[None]:
    """Ends the process with no traceback on a closed pipe or Ctrl-C."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again while exiting.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


@contextmanager
def _reporting() -> Iterator[None]:
    from django.core.management import CommandError

    try:
        yield
    except CommandError as error:
        say(f"CommandError: {error}", sys.stderr)
        sys.exit(error.returncode)


@_exiting()
def _run_for_agent(name: str, arguments: list[str]) -> None:
    with loading_modules():
        from explorer.common.errors import Refusal

        parser = argparse.ArgumentParser(f"{PROGRAM} {name}", description=agents.help_of(name))
        agents.add_options(name, parser)
    options = parser.parse_args(arguments)
    if name == "recall":  # The others start unasked in any project, whose .env is not for them.
        configure()
    try:
        text = agents.run(name, options)
    except Refusal as error:
        sys.exit(f"CommandError: {inert(str(error))}")
    if text:
        sys.stdout.buffer.write(f"{inert(text)}\n".encode(errors="replace"))


@_exiting()
@_reporting()
def _run(name: str, arguments: list[str]) -> None:
    configure()
    with loading_modules():
        from django.core import management

        from explorer.common.database import migrate_if_needed
        from explorer.console.command import Command, explained

    if name in _SET_UP_BY_THEMSELVES:
        commands = {name: "explorer"}
    else:
        set_up_django()
        commands = management.get_commands()
    if name not in commands:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, commands, 1))
        raise management.CommandError(f"There is no command {name!r}.{guess} See {PROGRAM} --help.")
    with loading_modules():
        command = management.load_command_class(commands[name], name)
    command.suppressed_base_arguments = Command.suppressed_base_arguments
    is_prepared = isinstance(command, Command) or name in _NO_MIGRATING
    with explained():
        if not is_prepared and not {"-h", "--help"} & set(arguments):
            migrate_if_needed()
        command.run_from_argv([PROGRAM, name, *arguments])
