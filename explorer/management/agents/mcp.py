from argparse import ArgumentParser, Namespace
from pathlib import Path

from explorer.common.startup import loading_modules

HELP = "Serve recall and a search of past sessions to an agent, over MCP on stdio. It only reads."


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--project", type=Path, default=Path(), metavar="DIR", help="default: this folder")
    add("--any-session", action="store_true", help="let recall open other projects' sessions too")


def run(options: Namespace) -> str:
    with loading_modules():
        from explorer.handover.library import Library
        from explorer.handover.mcp_server import serve

    serve(Library(options.project, confined=not options.any_session))
    return ""
