"""Show each provider's state and what would fix it."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any, TextIO, cast

from django.core.management.base import BaseCommand, CommandError, CommandParser
from rich.console import Console
from rich.table import Table
from rich.text import Text

from compaction.context.json_values import Json, known
from compaction.context.model import ModelError, ModelRef
from explorer.providers import default_model, open_model
from explorer.providers.catalog import provider_ids
from explorer.providers.client.transport import close_connections
from explorer.providers.discovery import Status, check_provider

_COLOURS = {"ready": "green", "no-models": "yellow", "failing": "red"}


class Command(BaseCommand):
    help = "Show which model providers are ready, and how to fix those that are not."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--models", action="store_true", help="list every model on offer")
        parser.add_argument("--json", action="store_true", help="print JSON, models included")

    def handle(self, *args: Any, **options: Any) -> None:
        statuses, default = asyncio.run(_examine())
        if options["json"]:
            report = known(
                defaultModel=default.to_json() if isinstance(default, ModelRef) else None,
                providers=[_to_json(status) for status in statuses],
            )
            self.stdout.write(json.dumps(report, indent=2))
        elif options["models"]:
            for status in statuses:
                for name in status.models:
                    self.stdout.write(f"{status.provider}/{name}")
        else:
            self.stdout.ending = ""
            console = Console(file=cast(TextIO, self.stdout), markup=False, highlight=False)
            console.print(_table(statuses))
            if isinstance(default, ModelRef):
                console.print(f"\nDefault model: {default}")
        if isinstance(default, ModelError):
            raise CommandError(str(default))


async def _examine() -> tuple[list[Status], ModelRef | ModelError]:
    statuses = await asyncio.gather(*(check_provider(id, 5) for id in provider_ids()))
    try:
        return statuses, open_model(await default_model()).ref
    except ModelError as error:
        return statuses, error
    finally:
        await close_connections()


def _table(statuses: Sequence[Status]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("Provider", no_wrap=True)
    table.add_column("State", no_wrap=True)
    table.add_column("Detail", overflow="fold")
    for status in sorted(statuses, key=lambda status: status.state not in _COLOURS):
        state = Text(status.state.replace("-", " "), _COLOURS.get(status.state, "dim"))
        number = len(status.models)
        offer = status.models[0] if number == 1 else f"{number} models"
        place = f"at {status.address}" if status.address else "in the embedded engine"
        table.add_row(status.provider, state, status.remedy or f"{offer} {place}")
    return table


def _to_json(status: Status) -> Json:
    return known(
        id=status.provider,
        state=status.state,
        address=status.address or None,
        models=list(status.models) if status.state in ("ready", "no-models") else None,
        remedy=status.remedy or None,
    )
