from argparse import Namespace
from typing import Any

from django.core.management import BaseCommand, CommandParser

from explorer.console.output import Output
from explorer.management.digests.commands import ANALYZE, DIGEST, INDEX, SEARCH
from explorer.management.sessions.beats import BEATS
from explorer.management.sessions.grep import GREP
from explorer.management.sessions.list import LIST
from explorer.management.sessions.show import SHOW
from explorer.management.sessions.subcommand import Invocation
from explorer.management.sessions.sync import SYNC, add_sessions_dir, mention_skipped, sync_first

SUBCOMMANDS = (
    SYNC,
    LIST,
    SHOW,
    BEATS,
    GREP,
    INDEX,
    SEARCH,
    ANALYZE,
    DIGEST,
)


class Command(BaseCommand):
    help = "List, read and search your coding tools' sessions. Each subcommand syncs first."

    def add_arguments(self, parser: CommandParser) -> None:
        choices = parser.add_subparsers(title="subcommands", metavar="SUBCOMMAND", required=True)
        for subcommand in SUBCOMMANDS:
            own = choices.add_parser(
                subcommand.name, help=subcommand.help, description=subcommand.help
            )
            subcommand.add_arguments(own)
            add_sessions_dir(own)
            own.add_argument("--json", action="store_true", help="print JSON only")
            own.set_defaults(subcommand=subcommand)

    def handle(self, *args: Any, **options: Any) -> None:
        out, subcommand = Output(self), options["subcommand"]
        report = sync_first(out, options["sessions_dir"])
        subcommand.run(Invocation(Namespace(**options), out, report))
        if subcommand in (LIST, GREP):  # what was skipped is missing from their answers
            mention_skipped(out, report)
