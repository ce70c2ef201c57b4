"""A run's rows, read at one moment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from django.db import transaction

from explorer.runs.models import Run, Switch, Turn
from explorer.runs.store.runs import get_run


@dataclass(frozen=True, slots=True)
class Snapshot:
    run: Run
    turns: list[Turn]
    switches: list[Switch]

    @classmethod
    def of(cls, run_id: str) -> Self:
        with transaction.atomic():
            run = get_run(run_id)
            turns = list(run.turns.prefetch_related("cards"))
            switches = list(run.switches.all())
        cards = {card.pk: card for turn in turns for card in turn.cards.all()}
        for switch in switches:
            switch.card = cards.get(switch.card_id or 0)
            if switch.pk == run.switch_id:
                run.switch = switch
        return cls(run, turns, switches)

    def timeline(self) -> Iterator[tuple[Turn, list[Switch]]]:
        """Each turn, with the switches made before the next one was asked."""
        after: dict[int, list[Switch]] = defaultdict(list)
        for switch in self.switches:
            after[max(switch.turn_count - 1, 0)].append(switch)
        for turn in self.turns:
            yield turn, after[turn.index]
