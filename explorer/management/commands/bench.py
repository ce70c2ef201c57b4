from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from compaction.context.model import Model
from explorer.common.figures import UNKNOWN, dollars, duration, number
from explorer.console import command
from explorer.console.output import Output
from explorer.runs.report.bench.benchmark import Benchmark
from explorer.runs.report.bench.ways import WAYS, Measurement

_HEADINGS = (
    "Context", "Tokens evaluated", "Contexts evaluated", "Tokens written",
    "Wall time", "Next first token", "Cost",
)  # fmt: skip


class Command(command.Command):
    help = (
        "Measure four ways of sending a fan-out on your own backend. Each way gets a fresh "
        "conversation: an answer, five model probes, and the next answer."
    )
    json_help = "print the figures as JSON"

    def add_options(self, parser: ArgumentParser) -> None:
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

    def run(self, options: Namespace, out: Output) -> None:
        measured: list[Measurement] = []
        with command.model_loop() as loop:
            benchmark = loop.run(Benchmark.plan(options.model, options.way or (), options.tokens))
            out.ask(benchmark.consent, agreed=options.yes)
            try:
                with out.cost_if_cut_short(benchmark.model):
                    loop.run(_measure(out, benchmark, measured))
            finally:
                # What was measured before a failure or Ctrl-C has been paid for.
                if measured:
                    _print(out, benchmark.model, measured, as_json=options.json)


async def _measure(out: Output, benchmark: Benchmark, measured: list[Measurement]) -> None:
    with out.progress("Loading the model") as progress:
        async for each in benchmark.run(progress):
            measured.append(each)
            out.note(f"{each.way.label}: {duration(each.wall_ms)}")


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
