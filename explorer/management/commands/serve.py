from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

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


class Command(BaseCommand):
    help = "Migrate and serve the app. This is the default command."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_serve_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        serve(
            host=options["host"],
            port=options["port"],
            login=options["login"],
            open_browser=not options["no_browser"],
        )
