from argparse import ArgumentParser, Namespace
from functools import partial

from compaction.formats.plain_text import handoff
from explorer.console import command
from explorer.console.output import Output
from explorer.management import compaction_options as shared
from explorer.transcripts.subjects import compaction_json


class Command(command.Command):
    help = (
        "Compact a transcript file, a Source Session or a run. The result is printed as a "
        "markdown handoff, and the original is left as it is."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        shared.add_compaction_options(parser)

    def run(self, options: Namespace, out: Output) -> None:
        chosen, subject = shared.chosen_options(options), shared.chosen_subject(options, out)
        compact = partial(subject.compact, options.strategy, chosen)
        result = shared.run_compaction(compact, subject, options, out)
        if options.json:
            out.json(compaction_json(result, options.strategy))
            return
        out.document(handoff(result.messages, subject.title or "Handoff"))
        for line in shared.result_lines(result, options.strategy):
            out.note(line)
