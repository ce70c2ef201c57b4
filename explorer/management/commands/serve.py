from argparse import ArgumentParser, Namespace
from typing import Any

from explorer.console import command
from explorer.server import DEFAULT_HOST, DEFAULT_PORT, serve


def add_serve_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        help=f"the port to listen on; 0 takes a free one (default: PORT or {DEFAULT_PORT})",
    )
    parser.add_argument(
        "--host",
        default=DEFAULT_HOST,
        help="the address to listen on; any but loopback forces --login (default: %(default)s)",
    )
    parser.add_argument(
        "--login", action="store_true", help="require a login, and a token for the API"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


class Command(command.Command):
    help = "Migrate and serve the app. This is the default command."
    json_help = ""

    def add_options(self, parser: ArgumentParser) -> None:
        add_serve_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        """The server migrates by itself, and starts faster without loading `Output`."""
        serve_with(Namespace(**options))


def serve_with(options: Namespace, open_path: str = "/") -> None:
    serve(
        host=options.host,
        port=options.port,
        login=options.login,
        open_browser=not options.no_browser,
        open_path=open_path,
    )
