from argparse import ArgumentParser, Namespace

from explorer.console import command
from explorer.console.output import Output
from explorer.explorations.sync.syncer import add_folder
from explorer.management.commands.serve import add_serve_arguments, serve_with
from explorer.management.sessions.subcommand import add_sessions_dir


def add_browse_arguments(parser: ArgumentParser) -> None:
    add_sessions_dir(parser)
    add_serve_arguments(parser)


class Command(command.Command):
    help = "Open the browser of your coding tools' sessions. It serves the app unless that is up."
    json_help = ""

    def add_options(self, parser: ArgumentParser) -> None:
        add_browse_arguments(parser)

    def run(self, options: Namespace, out: Output) -> None:
        for folder in options.sessions_dir:
            add_folder(folder)
        serve_with(options, "/explorations/")
