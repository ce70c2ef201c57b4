"""A run's rows, read at one moment: all of them, or those of some turns."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.db import transaction

from explorer.runs.models import Run, Switch, Turn
from explorer.runs.store.runs import get_run


class SwitchPlace(NamedTuple):
    pk: int
    follows: int
    """The index of the last turn asked before it."""
    adopts: int | None
    """The index of its baseline's turn."""


def switch_places(run: Run) -> list[SwitchPlace]:
    rows = run.switches.values_list("pk", "turn_count", "card__turn__index")
    return [SwitchPlace(pk, max(turn_count - 1, 0), adopts) for pk, turn_count, adopts in rows]


@dataclass(frozen=True, slots=True)
class Snapshot:
    run: Run
    turns: list[Turn]
    switches: list[Switch]
    """Those that follow these turns."""
    numbers: dict[int, int]
    """The number of every switch of the run, by its key."""

    @classmethod
    def of(cls, run_id: str) -> Self:
        with transaction.atomic():
            run = get_run(run_id)
            return cls.read(run, switch_places(run))

    @classmethod
    def read(
        cls, run: Run, places: list[SwitchPlace], indexes: Collection[int] | None = None
    ) -> Self:
        """Read these turns, or all. Call it in the transaction that read `run` and `places`."""
        rows = run.turns.all() if indexes is None else run.turns.filter(index__in=indexes)
        turns = list(rows.prefetch_related("cards"))
        wanted = [place.pk for place in places if indexes is None or place.follows in indexes]
        switches = list(run.switches.filter(pk__in=wanted)) if wanted else []
        cards = {card.pk: card for turn in turns for card in turn.cards.all()}
        for switch in switches:
            if switch.card_id in cards:
                switch.card = cards[switch.card_id]
            if switch.pk == run.switch_id:
                run.switch = switch
        return cls(run, turns, switches, {place.pk: n for n, place in enumerate(places)})

    def timeline(self) -> Iterator[tuple[Turn, list[Switch]]]:
        """Each turn, with the switches made before the next one was asked."""
        after: dict[int, list[Switch]] = defaultdict(list)
        for switch in self.switches:
            after[max(switch.turn_count - 1, 0)].append(switch)
        for turn in self.turns:
            yield turn, after[turn.index]
