from argparse import ArgumentParser, Namespace
from functools import partial

from compaction.context.json_values import known
from compaction.formats.plain_text import handoff
from compaction.formats.registry import FORMATS
from explorer.common.errors import Invalid
from explorer.console import command
from explorer.console.output import Output
from explorer.management import compaction_options as shared
from explorer.management.subjects import chosen_subject
from explorer.transcripts.native_file import STANDARD_INPUT, NativeFile
from explorer.transcripts.subjects import compaction_json


class Command(command.Command):
    help = (
        "Compact a transcript file, a Source Session or a run. The result is printed as a "
        "markdown handoff, and the original is left as it is."
    )
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        shared.add_compaction_options(parser)
        parser.add_argument(
            "--format",
            choices=["auto", *sorted(FORMATS)],
            help="FILE, or - for standard input, is a provider's message list or request: "
            "print it shortened, in the same shape",
        )

    def run(self, options: Namespace, out: Output) -> None:
        chosen, file = shared.chosen_options(options), _native_file(options)
        format = None if options.format == "auto" else options.format
        subject = file.subject(format) if file else chosen_subject(options, out)
        compact = partial(subject.compact, options.strategy, chosen)
        result = shared.run_compaction(compact, subject, options, out)
        if options.json:
            native = file.compacted(result) if file else None
            out.json(compaction_json(result, options.strategy) | known(native=native))
            return
        title = subject.title or "Handoff"
        out.document(file.text(result) if file else handoff(result.messages, title))
        for line in shared.result_lines(result, options.strategy):
            out.note(line)


def _native_file(options: Namespace) -> NativeFile | None:
    if not options.format and options.subject != STANDARD_INPUT:
        return None
    if options.beat is not None or options.whole:
        raise Invalid("--beat and --whole are for sessions, and do not go with --format.")
    return NativeFile.read(options.subject or STANDARD_INPUT)
