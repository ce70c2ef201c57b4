"""The probe editor's forms, and the named sets of probes that it saves."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Self

from django.db import transaction
from django.utils.text import slugify

from compaction import Options, get_strategy, strategies
from compaction.context.json_values import Json
from compaction.context.text import shorten
from explorer.common import limits
from explorer.common.errors import Refusal, TooLarge
from explorer.runs.models import ProbeSet, Run
from explorer.runs.store import probe_sets
from explorer.runs.store.setups import choose_model
from explorer.web.forms import Flag, Form, Text, Whole
from fanout import DEFAULT_PROBES, Probe

NAME_LENGTH = 80
_LABEL_LENGTH = 60
_TITLE = next(probe for probe in DEFAULT_PROBES if probe.id == "title")
"""The answer of a probe with its id names the run, so another question may not have that id."""
_OPTIONS = ("budget", "keep_turns", "checkpoint", "focus", "instruction")


class Draft(Form):
    """One probe's fields. Those of a row in the editor have its number as their prefix."""

    id = Text()
    label = Text()
    strategy = Text()
    """Empty for an annotation."""
    question = Text()
    budget = Whole("The budget")
    keep_turns = Whole("The turns to keep")
    checkpoint = Whole("The checkpoint")
    focus = Text()
    instruction = Text()
    model = Text()
    on = Flag(initial=True)

    @classmethod
    def of(cls, data: Json) -> Self:
        probe = Probe.from_json(data)
        values = {
            "id": probe.id,
            "label": probe.label,
            "strategy": probe.kind == "baseline" and probe.strategy_id,
            "question": probe.question,
            "model": probe.model_ref,
            "on": not data.get("off"),
        }
        values |= {name: getattr(probe.options, name) for name in _OPTIONS}
        return cls({name: str(value) for name, value in values.items() if value})

    @property
    def strategy_missing(self) -> bool:
        """Whether its strategy is unknown, as when the plugin that brought it was removed."""
        return self["strategy"].value() not in ("", *(strategy.id for strategy in strategies()))

    def probe(self, taken: Collection[str]) -> Probe:
        """The probe, with a new id that is not `taken`. Raises `ValueError` or `Refusal`."""
        if not self["strategy"].value():  # Its options are hidden, so their faults do not count.
            self.fields = {name: f for name, f in self.fields.items() if name not in _OPTIONS}
        typed = self.checked()
        strategy, question = typed["strategy"], typed["question"]
        model, notice = choose_model(typed["model"], None)
        if notice:
            raise ValueError(f"Write the model as provider/model, not “{typed['model']}”.")
        if not strategy and not question:
            raise ValueError("Type its question, or choose a strategy.")
        named = get_strategy(strategy).name if strategy else question
        label = shorten(" ".join((typed["label"] or named).split()), _LABEL_LENGTH)
        is_title = not strategy and question == _TITLE.question
        probe_id = "" if typed["id"] == _TITLE.id and not is_title else typed["id"]
        probe = Probe(probe_id or _new_id(label, {_TITLE.id, *taken}), label, model=model)
        if not strategy:
            return replace(probe, question=question)
        options = Options(**{name: typed[name] for name in _OPTIONS if typed[name] is not None})
        return replace(probe, kind="baseline", strategy_id=strategy, options=options)


class EditorForm(Form):
    """The editor's fields beside its rows. `opened` is the saved set that it began with."""

    run = Text()
    opened = Text()
    name = Text()
    action = Text()


def read_drafts(form: Mapping[str, object]) -> list[Draft]:
    rows = range(limits.PROBES_PER_RUN + 1)
    return [Draft(form, prefix=str(row)) for row in rows if f"{row}-strategy" in form]


def rearranged(drafts: Sequence[Draft], action: str) -> tuple[list[Draft], int | None]:
    """The list after `add`, `up:N`, `down:N` or `remove:N`, and the row that was added or moved."""
    drafts = list(drafts)
    if not action:
        return drafts, None
    verb, _, number = action.partition(":")
    row = int(number[:9]) if number.isdecimal() else len(drafts)
    if verb == "add":
        if len(drafts) >= limits.PROBES_PER_RUN:
            raise TooLarge(f"A set holds at most {limits.PROBES_PER_RUN} probes. Remove some.")
        return [*drafts, Draft()], len(drafts)
    if verb not in ("up", "down", "remove") or row >= len(drafts):
        raise Refusal("There is no such probe. Open the editor again.")
    draft = drafts.pop(row)
    if verb == "remove":
        return drafts, None
    row = min(max(row + (1 if verb == "down" else -1), 0), len(drafts))
    drafts.insert(row, draft)
    return drafts, row


def checked(drafts: Sequence[Draft], taken: Sequence[str] = ()) -> list[Json]:
    """Validate the drafts, and return them as the JSON that a probe set stores."""
    ids = {*taken, *(draft["id"].value() for draft in drafts)}
    stored = []
    for number, draft in enumerate(drafts, 1):
        try:
            probe = draft.probe(ids)
        except (ValueError, Refusal) as error:
            label = draft["label"].value()
            name = f"Probe {number}{f' ({label})' if label else ''}: "
            raise Refusal(f"{name * (len(drafts) > 1)}{error}") from error
        ids.add(probe.id)
        stored.append(probe.to_json() | ({} if draft["on"].value() else {"off": True}))
    probe_sets.parse(stored)
    return stored


def _stored_set(name: str) -> list[Json]:
    """A named set's probes, including those that are switched off."""
    saved = ProbeSet.objects.filter(name=name).first()
    return list(saved.probes) if saved else [probe.to_json() for probe in probe_sets.named(name)]


def to_edit(name: str, run: Run | None) -> tuple[list[Json], str]:
    """The probes to open the editor on, and the saved set that they are, if any.

    A run keeps its own copy of its set, which may have been changed or deleted since.
    """
    if run and name in ("", run.probe_set):
        own = tuple(map(Probe.from_json, run.probes))
        if run.probe_set not in probe_sets.names() or probe_sets.named(run.probe_set) != own:
            return list(run.probes), ""
        name = run.probe_set
    return _stored_set(name or probe_sets.STANDARD), "" if name in probe_sets.BUILT_IN else name


def free_name() -> str:
    names = probe_sets.names()
    return next(n for i in count(1) if (n := f"My probes {i}".removesuffix(" 1")) not in names)


@transaction.atomic
def save_set(typed: str, probes: list[Json], opened: str) -> str:
    """Save the set and return its name. A name other than `opened` makes a new set."""
    name = " ".join(typed.replace("\0", "").split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise Refusal(f"Give the set a name of up to {NAME_LENGTH} characters.")
    if name in probe_sets.BUILT_IN:
        raise Refusal(f"{name} is built in. Save yours under another name.")
    if name != opened and name in probe_sets.names():
        raise Refusal(f"There is already a set named “{name}”. Choose another name.")
    ProbeSet.objects.update_or_create(name=name, defaults={"probes": probes})
    return name


def _new_id(label: str, taken: Container[str]) -> str:
    stem = slugify(label)[:40].strip("-_") or "probe"
    return next(id_ for n in count(1) if (id_ := stem if n == 1 else f"{stem}-{n}") not in taken)
