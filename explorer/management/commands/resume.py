from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from compaction.context.json_values import known
from explorer.common.errors import Invalid
from explorer.console import command
from explorer.console.output import Output
from explorer.handover.launch import find_program, launch
from explorer.handover.resume import Handover, compact_for, default_tool
from explorer.management import compaction_options as shared
from explorer.management.subjects import chosen_subject
from explorer.transcripts.stores import STORES
from explorer.transcripts.subjects import compaction_json


class Command(command.Command):
    help = (
        "Compact a session and continue it in Claude Code, Codex or pi. It is written as a new "
        "session of that tool, and the original is left as it is."
    )
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--to", choices=STORES, help="the tool to continue in (default: the session's own)")
        add("--project", type=Path, metavar="DIR", help="the folder to continue in")
        add("--launch", action="store_true", help="start the tool on the new session")
        shared.add_compaction_options(parser)

    def run(self, options: Namespace, out: Output) -> None:
        if options.launch and options.json:
            raise Invalid("--launch gives the terminal to the tool, so it cannot go with --json.")
        chosen = shared.chosen_options(options)
        subject = chosen_subject(options, out, options.project or Path())
        tool = options.to or default_tool(subject)
        STORES[tool].check_installed()  # before a model is paid
        program = find_program(STORES[tool]) if options.launch else None
        compact = partial(compact_for, subject, tool, options.strategy, chosen)
        result = shared.run_compaction(compact, subject, options, out)
        handover = Handover.of(subject, result.messages, tool, options.project)
        handover.write()
        line = handover.command(here=Path.cwd())
        if options.json:
            facts = compaction_json(result, options.strategy)
            written = known(
                tool=tool,
                nativeId=handover.session.id,
                path=str(handover.path),
                command=line,
                project=str(handover.session.project),
                title=handover.session.title,
                continuedFrom=subject.session_id,
            )
            out.json(written | {k: v for k, v in facts.items() if k not in ("messages", "fates")})
            return
        for note in shared.result_lines(result, options.strategy):
            out.text(note)
        out.text(f"\nWritten as a new {handover.store.label} session. To continue it:\n")
        out.text(f"  {line}", "bold")
        if program:
            launch(program, handover)
