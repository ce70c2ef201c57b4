from argparse import ArgumentParser, Namespace

from explorer.console import command
from explorer.console.output import Output
from explorer.management.digests.commands import ANALYZE, DIGEST, INDEX, SEARCH
from explorer.management.sessions.beats import BEATS
from explorer.management.sessions.grep import GREP
from explorer.management.sessions.list import LIST
from explorer.management.sessions.show import SHOW
from explorer.management.sessions.subcommand import Invocation, add_subcommands
from explorer.management.sessions.sync import SYNC, mention_skipped, sync_first
from explorer.management.sessions.uploads import ADD, DELETE, UPLOADS
from explorer.management.sessions.usage import USAGE

SUBCOMMANDS = (
    SYNC,
    LIST,
    SHOW,
    BEATS,
    GREP,
    USAGE,
    ADD,
    UPLOADS,
    DELETE,
    INDEX,
    SEARCH,
    ANALYZE,
    DIGEST,
)


class Command(command.Command):
    help = "List, read and search your coding tools' sessions. Each subcommand syncs first."
    json_help = ""

    def add_options(self, parser: ArgumentParser) -> None:
        add_subcommands(parser, SUBCOMMANDS)

    def run(self, options: Namespace, out: Output) -> None:
        report = sync_first(out, options.sessions_dir)
        options.subcommand.run(Invocation(options, out, report))
        if options.subcommand in (LIST, GREP, USAGE):  # their answers lack what was skipped
            mention_skipped(out, report)
