"""What `compact` and `resume` share: naming a context, choosing a strategy, telling the result."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Coroutine
from typing import Any

import compaction
from compaction import Compaction, Model, Options
from compaction.context.meter import MeteredModel
from explorer.common.errors import invalid_if
from explorer.common.figures import dollars
from explorer.common.scores import Scores
from explorer.common.threads import on_own_loop
from explorer.console import command
from explorer.console.output import Output
from explorer.management.sessions.subcommand import add_sessions_dir, positive
from explorer.management.subjects import chosen_model
from explorer.transcripts.subjects import Subject


def add_compaction_options(parser: ArgumentParser) -> None:
    names = ", ".join(strategy.id for strategy in compaction.strategies())
    add = parser.add_argument
    add(
        "subject",
        nargs="?",
        metavar="FILE|ID",
        help="a transcript file, a session's id or a run's id (default: this folder's newest)",
    )
    add("--strategy", default="ledger", metavar="ID", help=f"{names} (default ledger)")
    add("--budget", type=positive, metavar="TOKENS", help="the size to aim for")
    add("--keep-turns", type=int, default=0, metavar="N", help="keep the last N turns whole")
    add("--checkpoint", type=int, default=0, metavar="N", help="leave the first N messages")
    add("--pin", action="append", default=[], metavar="FACT", help="keep this word for word")
    add("--focus", default="", help="what a summary should dwell on")
    add("--instruction", default="", help="your own request for a summary")
    add("--model", metavar="PROVIDER/MODEL", help="who writes a summary")
    add("-y", "--yes", action="store_true", help="spend on a summary without asking")
    add("--beat", type=int, help="take a session as it stood at the end of this beat")
    add(
        "--whole",
        action="store_true",
        help="take a session's history from before the tool's own compactions too",
    )
    add_sessions_dir(parser)


def chosen_options(options: Namespace) -> Options:
    with invalid_if(ValueError):
        compaction.get_strategy(options.strategy)
        return Options(
            keep_turns=options.keep_turns,
            budget=options.budget,
            focus=options.focus,
            instruction=options.instruction,
            checkpoint=options.checkpoint,
            pinned_facts=tuple(options.pin),
        )


def run_compaction(
    compact: Callable[[Model | None], Coroutine[Any, Any, Compaction]],
    subject: Subject,
    options: Namespace,
    out: Output,
) -> Compaction:
    """Opens a model for `compact` if the strategy needs one."""
    if not compaction.get_strategy(options.strategy).uses_model:
        return on_own_loop(compact, None)
    with command.model_loop() as loop:
        model = MeteredModel(chosen_model(loop, options.model, subject))
        out.ask_if_costly(subject.consent(model, options.budget), agreed=options.yes)
        out.note(f"Asking {model.ref}…")
        with out.cost_if_cut_short(model):
            return loop.run(compact(model))


def result_lines(result: Compaction, strategy: str) -> list[str]:
    lines = [f"{strategy}: about {result.tokens_before:,} → {result.tokens_after:,} tokens."]
    lines += Scores.of(result.scorecard).lines()
    if compaction.get_strategy(strategy).uses_model:
        lines.append(f"Model calls: {dollars(result.usage.cost_usd)}.")
    return [*lines, *result.notes]
