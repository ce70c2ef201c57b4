"""The commands that a coding tool runs. `context-explorer` starts them without loading Django.

Each module has `HELP`, `add_options(parser)` and `run(options)`, which returns what to print.
"""

import os
from argparse import ArgumentParser, Namespace
from importlib import import_module

NAMES = ("hook", "mcp", "recall")


def add_options(name: str, parser: ArgumentParser) -> None:
    import_module(f"{__name__}.{name}").add_options(parser)
    parser.add_argument("--data-dir", metavar="DIR", help="in place of CONTEXT_EXPLORER_DIR")


def run(name: str, options: Namespace) -> str:
    if options.data_dir:  # A tool does not always pass its variables on.
        os.environ["CONTEXT_EXPLORER_DIR"] = options.data_dir
    return str(import_module(f"{__name__}.{name}").run(options))


def help_of(name: str) -> str:
    return str(import_module(f"{__name__}.{name}").HELP)
