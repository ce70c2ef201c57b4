import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

import compaction
from compaction import Compaction, CompactionError, Message, ModelError, Options, Sizer, ToolSpec
from compaction.context.json_values import Json, known
from compaction.formats.plain_text import handoff
from compaction.formats.records import to_json
from explorer import providers
from explorer.common.figures import dollars
from explorer.common.redaction import mask_message
from explorer.console.output import Output, inert
from explorer.digests.readers import privacy_notice
from explorer.management.sessions.argument import is_file, open_session
from explorer.management.sessions.subcommand import positive
from explorer.management.sessions.sync import add_sessions_dir, sync_first
from explorer.runs.models import Run
from explorer.runs.store.contexts import live_context
from explorer.runs.store.setups import default_setup
from explorer.tools import TOOL_SPECS
from explorer.transcripts.beats import context_at
from explorer.transcripts.umwelten import RUNS


@dataclass(frozen=True, slots=True)
class _Subject:
    """A context, with what its run knows about how it is sent."""

    title: str
    messages: Sequence[Message]
    model: str = ""
    tools: Sequence[ToolSpec] = ()
    sizer: Sizer = field(default_factory=Sizer)
    pinned_facts: tuple[str, ...] = ()
    is_run: bool = False
    """Its text was written to be sent, and must stay as the cache has it."""


class Command(BaseCommand):
    help = (
        "Compact a transcript file, a Source Session or a run. The result is printed as a "
        "markdown handoff, and the original is left as it is."
    )

    def add_arguments(self, parser: CommandParser) -> None:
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
        add("--json", action="store_true", help="print JSON only")

    def handle(self, *args: Any, **options: Any) -> None:
        out = Output(self)
        try:
            strategy = compaction.get_strategy(options["strategy"])
            subject = _find(options, out)
            chosen = Options(
                keep_turns=options["keep_turns"],
                budget=options["budget"],
                focus=options["focus"],
                instruction=options["instruction"],
                checkpoint=options["checkpoint"],
                pinned_facts=(*subject.pinned_facts, *options["pin"]),
            )
            result = asyncio.run(_compact(subject, strategy, chosen, options["model"], out))
        except (CompactionError, ModelError, ValueError) as error:
            raise CommandError(inert(str(error))) from error
        if options["json"]:
            out.json(_to_json(result, strategy))
            return
        self.stdout.write(inert(handoff(result.messages, subject.title).replace("\r\n", "\n")))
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


def _find(options: dict[str, Any], out: Output) -> _Subject:
    name = options["subject"]
    is_live = options["beat"] is None and not options["whole"]
    if is_live and not is_file(name) and (subject := _run(name.removeprefix(f"{RUNS}:"))):
        return subject
    if not is_file(name):
        sync_first(out, options["sessions_dir"])
    opened = open_session(name, out)
    session = opened.session
    # The database also has a run's pins, tools and model.
    if is_live and session.source == RUNS and (subject := _run(session.key)):
        return subject
    messages = context_at(list(opened.entries()), options["beat"], whole=options["whole"])
    return _Subject(session.title or "Handoff", messages)


def _run(run_id: str) -> _Subject | None:
    if not (run := Run.objects.filter(id=run_id).first()):
        return None
    return _Subject(
        run.title or "Handoff",
        live_context(run).messages,
        run.fanout_model,
        TOOL_SPECS if run.use_tools else (),
        run.sizer,
        tuple(run.pinned_facts),
        is_run=True,
    )


async def _compact(
    subject: _Subject,
    strategy: compaction.Strategy,
    options: Options,
    name: str | None,
    out: Output,
) -> Compaction:
    if all(message.role == "system" for message in subject.messages):
        raise CompactionError("There is nothing to compact: it holds no conversation.")
    try:
        model, messages = None, subject.messages
        if strategy.uses_model:
            model = providers.open_model(
                name or subject.model or (await default_setup()).answer_model
            )
            if not subject.is_run and (notice := privacy_notice(model)):
                out.note(notice)
                messages = [mask_message(message) for message in messages]
            out.note(f"Asking {model.ref}…")
        return await compaction.compact(
            messages,
            strategy.id,
            model=model,
            options=options,
            tools=subject.tools,
            sizer=subject.sizer,
        )
    finally:
        await providers.shutdown()


def _to_json(result: Compaction, strategy: compaction.Strategy) -> Json:
    return known(
        strategy=strategy.id,
        tokensBefore=result.tokens_before,
        tokensAfter=result.tokens_after,
        literalsKept=result.literals_kept,
        text=result.text,
        notes=result.notes,
        fates=result.fates,
        records=[{"kind": record.kind, "text": record.text} for record in result.records] or None,
        usage=result.usage.to_json() if strategy.uses_model else None,
        messages=[to_json(message) for message in result.messages],
    )
