from argparse import ArgumentParser

from explorer.management.commands import browse


class Command(browse.Command):
    help = "`introspect browse` is another name for `browse`."

    def add_options(self, parser: ArgumentParser) -> None:
        choices = parser.add_subparsers(title="subcommands", metavar="SUBCOMMAND", required=True)
        summary = browse.Command.help
        browse.add_browse_arguments(choices.add_parser("browse", help=summary, description=summary))
