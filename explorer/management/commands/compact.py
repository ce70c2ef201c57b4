from argparse import ArgumentParser, Namespace
from functools import partial

import compaction
from compaction import Options
from compaction.formats.plain_text import handoff
from explorer.common.errors import invalid_if
from explorer.common.figures import dollars
from explorer.console import command
from explorer.console.output import Output
from explorer.explorations.subjects import find_subject, open_writer
from explorer.management.sessions.argument import note_skipped
from explorer.management.sessions.subcommand import add_sessions_dir, positive
from explorer.management.sessions.sync import sync_first
from explorer.transcripts.subjects import compaction_json


class Command(command.Command):
    help = (
        "Compact a transcript file, a Source Session or a run. The result is printed as a "
        "markdown handoff, and the original is left as it is."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        names = ", ".join(strategy.id for strategy in compaction.strategies())
        add = parser.add_argument
        add("subject", metavar="FILE|ID", help="a transcript file, a session's id or a run's id")
        add("--strategy", default="ledger", metavar="ID", help=f"{names} (default ledger)")
        add("--budget", type=positive, metavar="TOKENS", help="the size to aim for")
        add("--keep-turns", type=int, default=0, metavar="N", help="keep the last N turns whole")
        add("--checkpoint", type=int, default=0, metavar="N", help="leave the first N messages")
        add("--pin", action="append", default=[], metavar="FACT", help="keep this word for word")
        add("--focus", default="", help="what a summary should dwell on")
        add("--instruction", default="", help="your own request for a summary")
        add("--model", metavar="PROVIDER/MODEL", help="who writes a summary")
        add("--beat", type=int, help="take a session as it stood at the end of this beat")
        add(
            "--whole",
            action="store_true",
            help="take a session's history from before the tool's own compactions too",
        )
        add_sessions_dir(parser)

    def run(self, options: Namespace, out: Output) -> None:
        with invalid_if(ValueError):
            strategy = compaction.get_strategy(options.strategy)
            chosen = Options(
                keep_turns=options.keep_turns,
                budget=options.budget,
                focus=options.focus,
                instruction=options.instruction,
                checkpoint=options.checkpoint,
                pinned_facts=tuple(options.pin),
            )
        sync = partial(sync_first, out, options.sessions_dir)
        subject = find_subject(options.subject, options.beat, whole=options.whole, sync=sync)
        note_skipped(out, subject.skipped)
        subject.check()
        with command.model_loop() as loop:
            model = loop.run(open_writer(subject, options.model)) if strategy.uses_model else None
            if model:
                out.ask(subject.consent(model), agreed=True)
                out.note(f"Asking {model.ref}…")
            result = loop.run(subject.compact(strategy.id, chosen, model))
        if options.json:
            out.json(compaction_json(result, strategy.id))
            return
        out.document(handoff(result.messages, subject.title or "Handoff"))
        kept = (
            ""
            if result.literals_kept is None
            else f"; {result.literals_kept:.0%} of the literals kept"
        )
        out.note(
            f"{strategy.id}: about {result.tokens_before:,} → {result.tokens_after:,} tokens{kept}."
        )
        if strategy.uses_model:
            out.note(f"Model calls: {dollars(result.usage.cost_usd)}.")
        for note in result.notes:
            out.note(note)
