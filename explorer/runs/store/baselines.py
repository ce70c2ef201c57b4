"""A baseline as it would be adopted now: its card's context, with today's pins and any edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compaction import Job, Message, Options, Plan, with_pinned_facts, with_summary
from compaction.context.bridges import is_bridge
from compaction.edits import summary_of, with_earlier
from compaction.formats.records import from_record
from compaction.pins import HEADING, lists_facts
from compaction.result import Fate
from explorer.common.errors import Refusal, invalid_if
from explorer.runs import spans
from explorer.runs.models import Card
from explorer.runs.store.contexts import Context, history, turn_context
from explorer.runs.store.pins import absent_steps


@dataclass(frozen=True, slots=True)
class Baseline:
    card: Card
    context: Context
    """What it stands in for."""
    messages: tuple[Message, ...]
    returned: Context
    """The pinned messages that had left the context before, and that it brings back."""

    @property
    def parts(self) -> list[Any]:
        return (self.context + self.returned).refer(self.messages)

    @property
    def tokens(self) -> int:
        return self.card.turn.sizer.total(self.messages)

    @property
    def fates(self) -> list[Fate]:
        """One for each message of the context."""
        staying = set(map(id, self.messages))
        pairs = zip(self.context.messages, _fates(self.card, self.context), strict=True)
        return [
            "kept" if id(message) in staying else "dropped" if fate == "kept" else fate
            for message, fate in pairs
        ]


def baseline_of(card: Card, summary: str | None = None) -> Baseline:
    """The card's baseline, with `summary` if given, or else the edit that it was adopted with."""
    if card.replacement is None:
        raise Refusal(f"That probe has no context to continue from. {card.error}".strip())
    run, context = card.turn.run, turn_context(card.turn)
    if card.evidence and (card.pins_since or set(card.pinned_facts) - set(run.pinned_facts)):
        messages = _reassembled(card, context)
    else:
        messages = with_pinned_facts(expand_in(context, card, card.replacement), run.pinned_facts)
    if (summary := edit_in_force(card) if summary is None else summary) is not None:
        with invalid_if(ValueError):
            messages = with_summary(messages, summary)
    returned = absent_steps(run, card.turn.context, card.turn.positions.stop)
    return Baseline(card, context, with_earlier(messages, returned.messages), returned)


def edit_in_force(card: Card) -> str | None:
    """The user's summary, if the run is continuing from this card as they edited it."""
    switch = card.turn.run.switch
    is_edit = switch and switch.card_id == card.pk and switch.edited
    return summary_of(switch.messages) if switch and is_edit else None


def expand_in(context: Context, card: Card, parts: Sequence[Any]) -> list[Message]:
    """Stored parts as messages. Kept messages are the context's own objects."""
    own, known = dict(zip(context.positions, context.messages, strict=True)), history(card.turn.run)
    messages: list[Message] = []
    for part in parts:
        is_span = isinstance(part, list)
        messages += [own.get(p, known[p]) for p in range(*part)] if is_span else [from_record(part)]
    return messages


def _fates(card: Card, context: Context) -> list[Fate]:
    """Each message's fate. A card imported without evidence tells only what it kept."""
    kept = set(spans.unpack([part for part in card.replacement or () if isinstance(part, list)]))
    told = {
        p: fate for fate, at in card.evidence.get("fates", {}).items() for p in spans.unpack(at)
    }
    gone: Fate = "summarised" if card.result and card.result.calls else "dropped"
    return ["kept" if p in kept else told.get(p, gone) for p in context.positions]


def _reassembled(card: Card, context: Context) -> tuple[Message, ...]:
    """The strategy's own decisions, put together again around other pins. No model is called."""
    fates = _fates(card, context)
    written = (from_record(part) for part in card.replacement or () if not isinstance(part, list))
    new = [m for m in written if not is_bridge(m) and not lists_facts(m)]
    masked = [index for index, fate in enumerate(fates) if fate == "masked"]
    gone = next((i for i, fate in enumerate(fates) if fate in ("summarised", "dropped")), 0)
    stand_in = new.pop(sum(index < gone for index in masked)).text if len(new) > len(masked) else ""
    keep = [
        index
        for index, (message, fate) in enumerate(zip(context.messages, fates, strict=True))
        # A list of facts stays only while it is pinned: one that was released is written anew.
        if fate == "kept" and not (message.origin and message.text.startswith(HEADING))
    ]
    options = Options(pinned_facts=(*card.probe.options.pinned_facts, *card.turn.run.pinned_facts))
    job = Job(context.messages, card.probe.strategy_id, options, None, (), card.turn.sizer)
    return job.assemble(Plan(stand_in, keep, dict(zip(masked, new, strict=False))))
