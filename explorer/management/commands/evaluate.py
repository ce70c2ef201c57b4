from argparse import ArgumentParser, Namespace
from pathlib import Path

from compaction import Options, Strategy, get_strategy
from compaction.context.meter import MeteredModel
from compaction.context.text import count
from compaction.registry import free_strategy_ids
from explorer.common.errors import Invalid, Refusal, invalid_if
from explorer.common.figures import total_cost
from explorer.console import command
from explorer.console.output import Output, number, one_line
from explorer.evaluation.corpus import Corpus
from explorer.evaluation.report import default_path, figure, write_report
from explorer.evaluation.results import Table
from explorer.evaluation.study import Study
from explorer.management.sessions.subcommand import positive
from explorer.management.subjects import chosen_model, note_skipped

_BUDGET = 4000
_UNREAD_NAMED = 5


class Command(command.Command):
    help = (
        "Score the strategies on your own sessions. Each is cut before a prompt, compacted, and "
        "checked against what came later."
    )
    opens_database = False

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs="+", type=Path, metavar="PATH", help="a transcript, or a folder of them")
        add(
            "--strategy",
            action="append",
            metavar="ID",
            help="repeat it for several (default: all that need no model)",
        )
        add(
            "--budget",
            action="append",
            type=positive,
            metavar="TOKENS",
            help=f"repeat it for several (default {_BUDGET})",
        )
        add("--cuts", type=positive, default=3, metavar="N", help="the most a session (default 3)")
        add(
            "--min-tokens",
            type=positive,
            default=20_000,
            metavar="N",
            help="cut only where the context is this long (default 20000)",
        )
        add("--report", type=Path, metavar="FILE", help="where to write the HTML report")
        add("--model", metavar="PROVIDER/MODEL", help="who writes, for a strategy that needs one")
        add("-y", "--yes", action="store_true", help="agree to what would be sent to the model")

    def run(self, options: Namespace, out: Output) -> None:
        budgets, chosen = sorted(set(options.budget or [_BUDGET])), _strategies(options)
        with invalid_if(ValueError):
            Options(budget=budgets[-1])
        if options.report and (options.report.is_dir() or not options.report.parent.is_dir()):
            raise Invalid(f"Cannot write {options.report}. Name a file in a folder that exists.")
        study = Study(Corpus(options.paths), chosen, budgets, options.cuts, options.min_tokens)
        with command.model_loop() as loop:
            if any(strategy.uses_model for strategy in chosen):
                study.model = MeteredModel(chosen_model(loop, options.model))
                with out.progress("Estimating") as progress:
                    consent = study.consent(progress)
                out.ask(consent, agreed=options.yes)
            try:
                with out.cost_if_cut_short(study.model), out.progress("Evaluating") as progress:
                    loop.run(study.run(progress))
            except KeyboardInterrupt:
                if study.tables():
                    out.note(f"Stopped after {count(study.files_done, 'file')}.")
                    _tell(study, options, out)
                raise
        _tell(study, options, out)


def _strategies(options: Namespace) -> list[Strategy]:
    with invalid_if(ValueError):
        chosen = list(map(get_strategy, dict.fromkeys(options.strategy or free_strategy_ids())))
    if options.model and not any(strategy.uses_model for strategy in chosen):
        raise Invalid("--model needs a strategy that uses one: add --strategy summary-and-ledger.")
    return chosen


def _tell(study: Study, options: Namespace, out: Output) -> None:
    unread = list(study.corpus.unread.items())
    for file, error in unread[:_UNREAD_NAMED]:
        out.note(f"Passed over {file}. {error}")
    if len(unread) > _UNREAD_NAMED:
        out.note(f"And {count(len(unread) - _UNREAD_NAMED, 'more file')}, which --json lists.")
    note_skipped(out, study.corpus.skipped)
    if not (tables := study.tables()):
        raise Refusal(
            f"In {count(len(study.corpus.files), 'file')}, no prompt was asked of a context of "
            f"{study.least_tokens:,} tokens or more. Name longer sessions, or lower --min-tokens."
        )
    path, fault = (options.report or default_path()).absolute(), None
    try:
        write_report(study, path)
    except Refusal as error:  # A report that cannot be written must not take the figures with it.
        fault = error
    if options.json:
        out.json(study.to_json() | ({} if fault else {"report": str(path)}))
    else:
        for table in tables:
            _print(table, out)
        out.text("Shares kept word for word: means over sessions, with their 95% intervals.")
        if study.model:
            out.text(f"Model calls: {total_cost(study.model.usages)}.")
        if not fault:
            out.text(f"Report: {path}")
    if fault and options.report:
        raise fault
    if fault:
        out.note(f"{fault} Name another place with --report FILE.")


def _print(table: Table, out: Output) -> None:
    contenders = table.contenders
    out.text(
        f"{table.title}: {count(table.cuts, 'cut')} of {count(table.sessions, 'session')}", "bold"
    )
    rows = [
        (label, [figure(each.rows.get(key)) for each in contenders])
        for key, label in table.rows.items()
    ]
    rows.append(("Median tokens", [number(each.tokens_after) for each in contenders]))
    rows.append(("Cuts over the budget", [number(each.over_budget) for each in contenders]))
    out.figure_table([each.name for each in contenders], rows)
    for each in contenders:
        if each.errors:
            cuts = count(len(each.errors), "cut")
            out.text(f"{each.name} failed at {cuts}: {one_line(each.errors[0])}")
    out.text()
