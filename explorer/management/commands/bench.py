import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from compaction.context.model import Model, ModelError
from explorer import providers
from explorer.common.figures import UNKNOWN, dollars, duration, number
from explorer.console.output import Output
from explorer.runs.report.bench.ways import WAYS, Measurement, Way, estimated_cost, measure, warm_up
from explorer.runs.store.setups import default_setup

FEWEST_TOKENS, MOST_TOKENS = 100, 1_000_000
_REPLY_ROOM = 600
_HEADINGS = (
    "Context", "Tokens evaluated", "Contexts evaluated", "Tokens written",
    "Wall time", "Next first token", "Cost",
)  # fmt: skip


class Command(BaseCommand):
    help = (
        "Measure four ways of sending a fan-out on your own backend. Each way gets a fresh "
        "conversation: an answer, five model probes, and the next answer."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", help="provider/model (default: the app's default model)")
        parser.add_argument(
            "--tokens", type=int, default=1400, help="the size of each context (default: 1400)"
        )
        parser.add_argument(
            "--way",
            action="append",
            choices=[way.id for way in WAYS],
            help="measure only this way; can be repeated",
        )
        parser.add_argument("-y", "--yes", action="store_true", help="spend without asking")
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")

    def handle(self, *args: Any, tokens: int, yes: bool, **options: Any) -> None:
        if not FEWEST_TOKENS <= tokens <= MOST_TOKENS:
            raise CommandError(f"--tokens must be from {FEWEST_TOKENS} to {MOST_TOKENS:,}.")
        ways = [way for way in WAYS if not options["way"] or way.id in options["way"]]
        measured: list[Measurement] = []
        out = Output(self)
        with asyncio.Runner() as runner:
            try:
                model = runner.run(_open(options["model"], tokens))
                if not yes:
                    _confirm_spending(out, model, ways, tokens)
                try:
                    runner.run(_measure_all(model, ways, tokens, measured))
                finally:
                    # What was measured before a failure or Ctrl-C has been paid for.
                    if measured:
                        _print(out, model, measured, as_json=options["json"])
            except ModelError as error:
                raise CommandError(error) from None
            finally:
                runner.run(providers.shutdown())


def _print(out: Output, model: Model, measured: Sequence[Measurement], *, as_json: bool) -> None:
    if as_json:
        out.json({"model": model.ref.to_json(), "ways": [each.to_json() for each in measured]})
        return
    out.text(f"Fan-out on {model.ref}", "bold")
    out.figure_table(_HEADINGS, [(each.way.label, _cells(each)) for each in measured])
    out.text("\nTokens and wall time are the probes'. Cost includes both answers.")
    if any(each.probes.evaluated is None for each in measured):
        out.text("Cached counts were not reported, so compare the times.")
    for each in measured:
        for error in each.errors:
            out.text(f"{each.way.label}. {error}")


async def _open(name: str | None, tokens: int) -> Model:
    model = providers.open_model(name or (await default_setup()).answer_model, thinking=False)
    if (window := await model.window()) and tokens + _REPLY_ROOM > window:
        raise CommandError(
            f"{model.ref} has a window of {window:,} tokens, and the probes need room too. "
            f"Use --tokens {window - _REPLY_ROOM} or less."
        )
    return model


def _confirm_spending(out: Output, model: Model, ways: Sequence[Way], tokens: int) -> None:
    rates = model.rates()
    if rates and not rates.input and not rates.output:
        return
    price = (
        f"up to about {dollars(estimated_cost(rates, ways, tokens))}" if rates else "an unknown sum"
    )
    out.note(f"Measuring {model.ref} will cost {price}.")
    out.confirm("Nothing was spent.", "Add --yes to go ahead.")


async def _measure_all(
    model: Model, ways: Sequence[Way], tokens: int, measured: list[Measurement]
) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Loading the model", total=len(ways))

        def tell(subject: str, step: str) -> None:
            bar.update(task, description=f"{subject}: {step}")

        sizer = await warm_up(model, partial(tell, "Loading the model"))
        for way in ways:
            measured.append(await measure(way, model, tokens, sizer, partial(tell, way.label)))
            console.print(f"{way.label}: {duration(measured[-1].wall_ms)}")
            bar.advance(task)


def _cells(measured: Measurement) -> list[str]:
    contexts = measured.contexts_evaluated
    return [
        number(measured.answer.prompt),
        number(measured.probes.evaluated),
        UNKNOWN if contexts is None else f"{contexts:.2f}",
        number(measured.probes.output),
        duration(measured.wall_ms),
        duration(measured.next_first_token_ms),
        dollars(measured.cost_usd),
    ]
