from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from explorer.common.database import migrate_if_needed
from explorer.explorations.sync.syncer import add_folder
from explorer.management.commands.serve import add_serve_arguments
from explorer.management.sessions.sync import add_sessions_dir
from explorer.server import serve


def add_browse_arguments(parser: ArgumentParser) -> None:
    add_sessions_dir(parser)
    add_serve_arguments(parser)


class Command(BaseCommand):
    help = "Open the browser of your coding tools' sessions. It serves the app unless that is up."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_browse_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        for folder in options["sessions_dir"]:
            migrate_if_needed()
            try:
                add_folder(folder)
            except ValueError as error:
                raise CommandError(error) from error
        serve(
            host=options["host"],
            port=options["port"],
            login=options["login"],
            open_browser=not options["no_browser"],
            open_path="/explorations/",
        )
