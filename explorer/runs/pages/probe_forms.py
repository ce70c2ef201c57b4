"""Probes as the fields of a form, and the user's named sets of them."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Self

from django.db import transaction
from django.utils.text import slugify

from compaction import Options, get_strategy, strategies
from compaction.context.json_values import Json
from compaction.context.text import shorten
from explorer.common import limits
from explorer.common.errors import Refusal, TooLarge
from explorer.runs.models import ProbeSet
from explorer.runs.store import probe_sets
from explorer.runs.store.setups import choose_model
from fanout import Probe

NAME_LENGTH = 80
_LABEL_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Draft:
    """One probe as it was typed, so that nothing is lost while it is still wrong."""

    id: str = ""
    label: str = ""
    strategy: str = ""
    """Empty for an annotation."""
    question: str = ""
    budget: str = ""
    keep_turns: str = ""
    checkpoint: str = ""
    focus: str = ""
    instruction: str = ""
    model: str = ""
    on: str = "on"

    @classmethod
    def of(cls, data: Json) -> Self:
        probe = Probe.from_json(data)
        options = probe.options
        return cls(
            probe.id,
            probe.label,
            probe.strategy_id if probe.kind == "baseline" else "",
            probe.question,
            str(options.budget or ""),
            str(options.keep_turns or ""),
            str(options.checkpoint or ""),
            options.focus,
            options.instruction,
            str(probe.model_ref or ""),
            "" if data.get("off") else "on",
        )

    @classmethod
    def read(cls, form: Mapping[str, object], row: int) -> Self:
        typed = {field.name: str(form.get(f"{row}-{field.name}", "")) for field in fields(cls)}
        return cls(**{name: text.replace("\r\n", "\n").strip() for name, text in typed.items()})

    @property
    def strategy_missing(self) -> bool:
        """A saved probe can outlive the package that brought its strategy."""
        return self.strategy not in ("", *(strategy.id for strategy in strategies()))

    def probe(self, taken: Container[str]) -> Probe:
        """Raises `ValueError` or `Refusal`. A new probe is given an id that is not `taken`."""
        model, notice = choose_model(self.model, None)
        if notice:
            raise ValueError(f"Write the model as provider/model, not “{self.model}”.")
        if not self.strategy and not self.question:
            raise ValueError("Type its question, or choose a strategy.")
        named = get_strategy(self.strategy).name if self.strategy else self.question
        label = shorten(" ".join((self.label or named).split()), _LABEL_LENGTH)
        probe = Probe(self.id or _new_id(label, taken), label, model=model)
        if not self.strategy:
            return replace(probe, question=self.question)
        options = Options(
            keep_turns=whole(self.keep_turns, "The turns to keep") or 0,
            budget=whole(self.budget, "The budget"),
            checkpoint=whole(self.checkpoint, "The checkpoint") or 0,
            focus=self.focus,
            instruction=self.instruction,
        )
        return replace(probe, kind="baseline", strategy_id=self.strategy, options=options)


def whole(typed: str, name: str) -> int | None:
    """A number as people type it, with or without separators; `None` for an empty field."""
    if not (typed := typed.strip()):
        return None
    if not re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}([, _][0-9]{3}){1,2}", typed):
        raise Refusal(f"{name} must be a whole number, not “{typed[:40]}”.")
    return int(re.sub(r"\D", "", typed))


def read_drafts(form: Mapping[str, object]) -> list[Draft]:
    rows = range(limits.PROBES_PER_RUN + 1)
    return [Draft.read(form, row) for row in rows if f"{row}-strategy" in form]


def rearranged(drafts: Sequence[Draft], action: str) -> tuple[list[Draft], int | None]:
    """The list after `add`, `up:N`, `down:N` or `remove:N`, and the row that was added or moved."""
    drafts = list(drafts)
    verb, _, number = action.partition(":")
    row = whole(number, "The row") or 0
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
    """The drafts as a set stores them."""
    ids = {*taken, *(draft.id for draft in drafts)}
    stored = []
    for number, draft in enumerate(drafts, 1):
        try:
            probe = draft.probe(ids)
        except (ValueError, Refusal) as error:
            name = f"Probe {number}{f' ({draft.label})' if draft.label else ''}: "
            raise Refusal(f"{name * (len(drafts) > 1)}{error}") from error
        ids.add(probe.id)
        stored.append(probe.to_json() | ({} if draft.on else {"off": True}))
    probe_sets.parse(stored)
    return stored


def stored_set(name: str) -> list[Json]:
    """With the probes that are switched off."""
    saved = ProbeSet.objects.filter(name=name).first()
    return list(saved.probes) if saved else [probe.to_json() for probe in probe_sets.named(name)]


def free_name() -> str:
    names = probe_sets.names()
    return next(n for i in count(1) if (n := f"My probes {i}".removesuffix(" 1")) not in names)


@transaction.atomic
def save_set(typed: str, probes: list[Json], opened: str) -> str:
    """Under another name than the one it was `opened` by, it is a new set. Returns its name."""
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
