"""Importing our own `meta.json` and `history.jsonl`, with every value validated."""

import json
import re
from dataclasses import asdict
from datetime import datetime
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models
from django.utils import timezone
from pydantic import TypeAdapter

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats.records import from_record
from explorer.common.errors import Refusal
from explorer.runs.files.directory.history_log import HISTORY, stored_fields
from explorer.runs.files.directory.layout import FORMAT_VERSION
from explorer.runs.files.transfer.bundles import Entry, Line, read_lines
from explorer.runs.files.transfer.logged import LoggedOverhead, LoggedResult, LoggedUsage
from explorer.runs.models import Card, Run, Switch, Turn
from explorer.runs.store.records import Comparison, Count, Evidence
from fanout import Probe
from fanout.scheduler import SCHEDULES

Row = TypeVar("Row", bound=models.Model)

_SPANS = TypeAdapter(list[tuple[Count, Count]])
_POSITIONS = TypeAdapter(list[Count])
_TEXTS = TypeAdapter(list[str])
_ORIGIN = TypeAdapter(dict[str, str])
_MESSAGE = TypeAdapter(Message)
_OWN_PAGE = re.compile(r"/(\w|$)")


def restore(folder: Entry, meta: Line, run_id: str) -> Run:
    with meta.blamed() as data:
        if type(data["formatVersion"]) is not int:
            raise ValueError("formatVersion must be a whole number")
        if data["formatVersion"] > FORMAT_VERSION:
            raise Refusal("A later release wrote this run: upgrade Context Explorer to import it")
        run = _run(data["run"], run_id)
    history = _History(run)
    for line in read_lines(folder / HISTORY):
        with line.blamed() as data:
            history.add(data)
    with meta.blamed() as data:
        found = (len(history.cards), len(history.switches), history.next_position)
        if found != (run.turn_count, data["switchCount"], run.next_position):
            counted = f"{run.turn_count} turns and {data['switchCount']} switches"
            raise ValueError(f"it counts {counted}, but {HISTORY} has {found[0]} and {found[1]}")
        history.check_spans(run.context)
        _check_spans(run.lineage, run.turn_count)
        run.switch = history.switch(data.get("switchInForce"))
    run.save()
    return run


class _History:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.cards: list[list[Card]] = []
        self.switches: list[Switch] = []
        self.next_position = 1

    def add(self, line: Json) -> None:
        adders = {"turn": self._add_turn, "switch": self._add_switch}
        if line["type"] not in adders:
            raise ValueError(f"type is {line['type']!r}, not turn or switch")
        try:
            adders[line["type"]](line)
        except IntegrityError as error:
            raise ValueError(str(error)) from error

    def switch(self, number: int | None) -> Switch | None:
        return None if number is None else self.switches[number]

    def check_spans(self, stored: Any) -> None:
        _check_spans(stored, self.next_position)

    def _add_turn(self, line: Json) -> None:
        turn = _row(Turn, line)
        if turn.index != len(self.cards):
            raise ValueError(f"turn {len(self.cards)} should come next, not turn {turn.index}")
        _check_messages(turn.steps)
        _TEXTS.validate_python(turn.notices)
        LoggedUsage.model_validate(turn.usage_json, strict=True)
        for overhead in turn.overheads:
            LoggedOverhead.model_validate_json(json.dumps(overhead), strict=True)
        if turn.answered:
            if turn.length != len(turn.messages):
                raise ValueError(f"length is {turn.length}, for {len(turn.messages)} messages")
            self._take_positions(turn.position, turn.length)
        self.check_spans(turn.context)
        _check_spans(turn.lineage, turn.index + 1)
        trial = Comparison.from_json(turn.comparison).trial
        for attempt in trial.attempts if trial else ():
            self._check_parts(attempt.parts)
            _check_messages(attempt.steps)
        if turn.status in (Turn.Status.ANSWERING, Turn.Status.PROBING):
            turn.status = Turn.Status.COMPLETE if turn.answered else Turn.Status.INTERRUPTED
        turn.run = self.run
        turn.save()
        self.cards.append(Card.objects.bulk_create(self._card(turn, c) for c in line["cards"]))

    def _card(self, turn: Turn, data: Json) -> Card:
        card = _row(Card, data)
        card.turn = turn
        Probe.from_json(card.probe_json)
        if card.result_json is not None:
            LoggedResult.model_validate_json(json.dumps(card.result_json), strict=True)
        self._check_parts(card.replacement or [])
        _TEXTS.validate_python(card.pinned_facts)
        for lost in Evidence.from_json(card.evidence).fates.values():
            self.check_spans(lost)
        if card.status == Card.Status.PENDING:
            card.status = Card.Status.SKIPPED
        return card

    def _check_parts(self, parts: list[Any]) -> None:
        self.check_spans([part for part in parts if isinstance(part, list)])
        _check_messages([part for part in parts if not isinstance(part, list)])

    def _add_switch(self, line: Json) -> None:
        switch = _row(Switch, line)
        if switch.turn_count != len(self.cards):
            raise ValueError(f"turnCount is {switch.turn_count}, after {len(self.cards)} turns")
        _check_messages(switch.written)
        self._take_positions(switch.position, len(switch.written))
        self.check_spans(switch.context)
        self.check_spans(switch.context_before)
        _check_spans(switch.lineage_before, switch.turn_count)
        if switch.kind == Switch.Kind.CONTINUE:
            index, number = line["card"]
            switch.card = self.cards[index][number]
        switch.run, switch.previous = self.run, self.switch(line.get("previous"))
        switch.save()
        self.switches.append(switch)

    def _take_positions(self, position: int | None, count: int) -> None:
        if position != self.next_position:
            raise ValueError(f"position is {position}, where {self.next_position} comes next")
        self.next_position += count


def _run(data: Json, run_id: str) -> Run:
    run = _row(Run, data)
    run.id, run.imported_at = run_id, timezone.now()
    run.answer_model, run.fanout_model = str(run.answer_ref), str(run.fanout_ref)
    for probe in run.probes:
        Probe.from_json(probe)
    if run.schedule not in SCHEDULES:
        raise ValueError(f"schedule must be one of {', '.join(SCHEDULES)}")
    if any(p >= run.next_position for p in _POSITIONS.validate_python(run.pinned_positions)):
        raise ValueError("a pinned position lies past the last message")
    _TEXTS.validate_python(run.pinned_facts)
    # A page links to it, so it may only lead to another page of this app.
    if not _OWN_PAGE.match(_ORIGIN.validate_python(run.origin).get("url", "/")):
        del run.origin["url"]
    run.save(force_insert=True)
    return run


def _row(model: type[Row], data: Json) -> Row:
    """A validated, unsaved row. A key that an older release did not write gets its default."""
    row = model()
    for key, field in stored_fields(model).items():
        if data.get(key) is None:
            if not (field.null or field.blank or field.has_default()):
                raise KeyError(key)
            continue
        try:
            value = field.to_python(data[key])
            field.run_validators(value)
            if field.choices:
                field.validate(value, row)
        except ValidationError as error:
            raise ValueError(f"{key}: {error.messages[0]}") from None
        default = getattr(row, field.name)
        if isinstance(default, list | dict) and type(value) is not type(default):
            raise ValueError(f"{key} must be {'a list' if default == [] else 'an object'}")
        # Costs are added and taken away again, which can leave a total a hair below zero.
        if isinstance(value, int | float) and not -1e-6 < value < 2**53:
            raise ValueError(f"{key} is {value}, which is out of range")
        if isinstance(value, datetime) and timezone.is_naive(value):
            value = timezone.make_aware(value)
        setattr(row, field.name, value)
    return row


def _check_spans(stored: Any, limit: int) -> None:
    for start, end in _SPANS.validate_json(json.dumps(stored), strict=True):
        if not start < end <= limit:
            raise ValueError(f"the span [{start}, {end}] lies outside 0 to {limit}")


def _check_messages(records: list[Json]) -> None:
    for record in records:
        _MESSAGE.validate_python(asdict(from_record(record)))
