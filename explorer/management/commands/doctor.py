"""Show each provider's and each coding tool's state and what would fix it."""

import asyncio
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from rich.table import Column
from rich.text import Text

from compaction.context.json_values import Json, known
from compaction.context.model import ModelError, ModelRef
from compaction.context.text import count
from compaction.formats.fields import mapping, moment
from explorer.console import command
from explorer.console.output import Output, utc_time
from explorer.handover.connections import NEXT_STEPS, Connection, connection
from explorer.providers import default_model, open_model
from explorer.providers.catalog import provider_ids
from explorer.providers.discovery import Status, check_provider
from explorer.transcripts.stores import STORES
from explorer.transcripts.survey import Finding, survey

_COLOURS = {"ready": "green", "no-models": "yellow", "failing": "red"}
_TOOL_COLOURS = {"connected": "green", "outdated": "yellow", "unreadable": "red"}


class Command(command.Command):
    help = "Show which model providers are ready, which coding tools are connected, and the fixes."
    json_help = "print JSON, models included"

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--models", action="store_true", help="list every model on offer")

    def run(self, options: Namespace, out: Output) -> None:
        with command.model_loop() as loop:
            statuses, default = loop.run(_examine())
        if options.json:
            report = known(
                defaultModel=default.to_json() if isinstance(default, ModelRef) else None,
                providers=[_to_json(status) for status in statuses],
                codingTools=[connection(tool).to_json() for tool in STORES],
                transcripts=[finding.to_json() for finding in survey()],
            )
            out.json(report)
        elif options.models:
            for status in statuses:
                for name in status.models:
                    out.text(f"{status.provider}/{name}")
        else:
            in_order = sorted(statuses, key=lambda status: status.state not in _COLOURS)
            _table(out, "Provider", map(_row, in_order))
            if isinstance(default, ModelRef):
                out.text(f"\nDefault model: {default}")
            out.text()
            _table(out, "Coding tool", (_tool_row(connection(tool)) for tool in STORES))
            if found := list(map(_transcripts_row, survey())):
                out.text()
                _table(out, "Transcripts", found)
        if isinstance(default, ModelError):
            raise default


async def _examine() -> tuple[list[Status], ModelRef | ModelError]:
    statuses = await asyncio.gather(*(check_provider(id, 5) for id in provider_ids()))
    try:
        return statuses, open_model(await default_model()).ref
    except ModelError as error:
        return statuses, error


def _table(out: Output, heading: str, rows: Iterable[tuple[str, Text, str]]) -> None:
    columns = [Column(name, no_wrap=True) for name in (heading, "State")]
    out.table([*columns, Column("Detail", overflow="fold")], rows, ruled=False)


def _row(status: Status) -> tuple[str, Text, str]:
    state = Text(status.state.replace("-", " "), _COLOURS.get(status.state, "dim"))
    number = len(status.models)
    offer = status.models[0] if number == 1 else f"{number} models"
    place = f"at {status.address}" if status.address else "in the embedded engine"
    return status.provider, state, status.remedy or f"{offer} {place}"


def _tool_row(link: Connection) -> tuple[str, Text, str]:
    details = [link.remedy] if link.remedy else []
    for outcome, verb in (("success", "ran"), ("failure", "failed")):
        if last := mapping(link.outcomes.get(outcome)):
            when = utc_time(moment(last.get("at")))
            details.append(f"The hook last {verb} on {when}: {last.get('detail')}")
    state = Text(link.state.replace("-", " "), _TOOL_COLOURS.get(link.state, "dim"))
    waiting = f"The hook has not run yet. {NEXT_STEPS[link.tool]}"
    return link.tool, state, "\n".join(details) or waiting


def _transcripts_row(finding: Finding) -> tuple[str, Text, str]:
    if finding.problem:
        return finding.label, Text("not read", "yellow"), f"{finding.place}: {finding.problem}"
    return (
        finding.label,
        Text("read", "green"),
        f"{count(finding.files, 'file')} in {finding.place}",
    )


def _to_json(status: Status) -> Json:
    return known(
        id=status.provider,
        state=status.state,
        address=status.address or None,
        models=list(status.models) if status.state in ("ready", "no-models") else None,
        remedy=status.remedy or None,
    )
