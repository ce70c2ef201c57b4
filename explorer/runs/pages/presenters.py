"""The objects that the run page's templates display."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from compaction import strategies
from compaction.context.messages import Message, ToolCall
from explorer import providers
from explorer.runs import spans
from explorer.runs.engine import automatic
from explorer.runs.engine.asides import COMPARING
from explorer.runs.engine.unsaved import Unsaved
from explorer.runs.models import Card, Run, Switch, Turn
from explorer.runs.store import probe_sets
from explorer.runs.store.setups import Setup

TURNS_PER_PAGE = 8
_WORTH_SAVING_TOKENS = 300


@dataclass(frozen=True, slots=True)
class Step:
    """One visible piece of an answer: text, reasoning, or a tool call with its result."""

    text: str = ""
    reasoning: str = ""
    call: ToolCall | None = None
    output: str | None = None
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Saving:
    tokens: int
    milliseconds: float | None


@dataclass(frozen=True, slots=True)
class Status:
    state: str = "idle"
    text: str = ""


@dataclass
class TurnView:
    turn: Turn
    switches: Sequence[Switch] = ()
    """Those made after this turn and before the next."""
    streaming: bool = False
    """The socket is about to send the answer from its start, so the draft is left out."""

    def __post_init__(self) -> None:
        Unsaved.show(self.turn)

    @cached_property
    def cards(self) -> list[Card]:
        return self.turn.current_cards()

    @property
    def first_baseline(self) -> Card | None:
        return next((card for card in self.cards if card.replacement is not None), None)

    @property
    def skipped(self) -> int:
        return sum(card.status == Card.Status.SKIPPED for card in self.cards)

    @cached_property
    def standing(self) -> str:
        turn, run = self.turn, self.turn.run
        if not turn.answered:
            return "unanswered"
        if not spans.contains(run.lineage, turn.index):
            return "left-behind"
        return (
            "live" if all(spans.contains(run.context, p) for p in turn.positions) else "compacted"
        )

    @property
    def steps(self) -> Iterator[Step]:
        return steps_of(self.turn.messages)

    @property
    def overheads(self) -> list[dict[str, Any]]:
        """The turn's extra costs, except those of a comparison, which has its own page."""
        return [cost for cost in self.turn.overheads if cost["purpose"] not in COMPARING]

    @property
    def warm_saving(self) -> Saving | None:
        """What a summary would have saved by reusing the cached prefix, if that is much."""
        run = self.turn.run
        if run.probe_set != probe_sets.STANDARD or self.turn.index != run.turn_count - 1:
            return None
        results = [result for card in self.cards if (result := card.result)]
        warm = [
            r for r in results if r.cache_state == "hit" or (r.cached_share_estimate or 0) > 0.5
        ]
        rebuilt = next(
            (r for r in results if r.cache_state == "rebuilt" and r.kind == "baseline"), None
        )
        if not warm or not rebuilt or not rebuilt.usage.prompt:
            return None
        read = rebuilt.usage.prompt - (rebuilt.usage.cached or 0)
        # The instruction is read either way; it is the conversation that need not be.
        tokens = min(read, self.turn.tokens_after)
        milliseconds = rebuilt.usage.prompt_ms and rebuilt.usage.prompt_ms * tokens / max(read, 1)
        return Saving(tokens, milliseconds) if tokens >= _WORTH_SAVING_TOKENS else None

    @cached_property
    def asked_again(self) -> Turn | None:
        later = self.turn.run.turns.filter(index__gt=self.turn.index, question=self.turn.question)
        return later.only("run", "index").first()

    @cached_property
    def ways_on(self) -> list[Card]:
        """The previous turn's baselines, offered as ways to continue after an overflow."""
        if self.turn.error_kind != "overflow" or not self.turn.lineage or self.asked_again:
            return []
        before = self.turn.run.turns.get(index=self.turn.lineage[-1][1] - 1)
        return [card for card in before.current_cards() if card.replacement is not None]


@dataclass
class Window:
    """A page of turns: the newest, or those from `anchor` on."""

    anchor: int | None
    turns: list[TurnView] = field(default_factory=list)
    earlier: int | None = None
    later: int | None = None


def turn_range(run: Run, anchor: int | None) -> range:
    newest = max(run.turn_count - TURNS_PER_PAGE, 0)
    first = newest if anchor is None else min(anchor, newest)
    return range(first, min(first + TURNS_PER_PAGE, run.turn_count))


def turn_window(run: Run, anchor: int | None) -> Window:
    shown = turn_range(run, anchor)
    first, end = shown.start, shown.stop
    switches = defaultdict(list)
    made = run.switches.filter(turn_count__gt=first, turn_count__lte=end)
    for switch in made.select_related("card__turn"):
        switches[switch.turn_count - 1].append(switch)
    turns = run.turns.filter(index__gte=first, index__lt=end).prefetch_related("cards")
    return Window(
        anchor if end < run.turn_count else None,
        [TurnView(turn, switches[turn.index]) for turn in turns],
        earlier=max(first - TURNS_PER_PAGE, 0) if first else None,
        later=end if end < run.turn_count else None,
    )


def status_of(run: Run) -> Status:
    if Unsaved.is_waiting(run.id):
        return Status()  # The database still says that it is under way.
    newest = run.turns.filter(index=run.turn_count - 1).values_list("status", flat=True).first()
    if newest == Turn.Status.ANSWERING:
        return Status("answering", f"Answering with {run.answer_model}…")
    waiting = Card.objects.filter(turn__run=run, status=Card.Status.PENDING)
    if turn_id := waiting.values_list("turn_id", flat=True).first():
        count = Card.objects.filter(turn_id=turn_id, superseded=False, aside=False).count()
        probes = f"{count} probe{'s' * (count != 1)}"
        return Status("probing", f"Fanning out with {run.fanout_model} ({probes})…")
    return Status()


def header(setup: Setup) -> dict[str, Any]:
    return {
        "setup": setup,
        "probe_sets": probe_sets.names(),
        "strategies": strategies(),
        "compact_shares": automatic.SHARES,
        "on_starter": setup.answer_model == providers.STARTER,
    }


def steps_of(messages: Sequence[Message]) -> Iterator[Step]:
    for index, message in enumerate(messages):
        if message.role == "assistant":
            yield from _steps_of(message, messages[index + 1 :])


def _steps_of(message: Message, following: Sequence[Message]) -> Iterator[Step]:
    if message.reasoning:
        yield Step(reasoning=message.reasoning)
    if message.text:
        yield Step(text=message.text)
    for offset, call in enumerate(message.tool_calls):
        if offset < len(following):
            yield Step(call=call, output=following[offset].text, failed=following[offset].is_error)
        else:
            yield Step(call=call)
