"""A strategy's side of a compaction: it is given a Job and answers with a Plan.

The Job turns the Plan into messages, so the system prompt, the checkpoint, the pins, the newest
turns and the order of roles are right whatever a strategy decides.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from math import floor
from typing import TYPE_CHECKING

from compaction.context.bridges import bridge
from compaction.context.messages import INJECTED, Message
from compaction.context.model import Model, ToolSpec
from compaction.context.sizes import MESSAGE_OVERHEAD, Sizer, estimate_message
from compaction.context.usage import Usage
from compaction.options import Options
from compaction.pins import facts_message, unpinned
from compaction.result import Record
from compaction.state.values import State

if TYPE_CHECKING:
    from compaction.literals.finder import Kind

DEFAULT_SHARE = 0.2
LEAST_DEFAULT_ROOM = 256


@dataclass(frozen=True, slots=True)
class Plan:
    """What becomes of a Job's `open` messages. Any that it neither keeps nor masks goes."""

    stand_in: str = ""
    """The text of one user message, put where the first of them went."""
    keep: Collection[int] = ()
    """Indexes of messages that stay. Keeping any part of a step keeps all of it."""
    masked: Mapping[int, str | Message] = field(default_factory=dict)
    """New text, or a whole new message, by index. With its calls go their results."""
    summarised: Collection[int] = ()
    """Indexes of messages that the stand-in retells. Others that go count as dropped."""
    text: str = ""
    """What a card shows, if not the stand-in."""
    records: tuple[Record, ...] = ()


_BRIDGE_SIZE = estimate_message(bridge(Message("user"), ""))


class Job:
    """One valid conversation to compact.

    Sizes and `room` are in the units of `estimate_text`, so a strategy can add them up.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        origin: str,
        options: Options,
        model: Model | None,
        tools: Sequence[ToolSpec],
        sizer: Sizer,
    ):
        self.messages = messages
        self.origin = origin
        self.options = options
        self.model = model
        self.tools = tools
        self.sizer = sizer
        self.notes: list[str] = []
        """Add whatever the user should know about the result."""
        self.usages: list[Usage] = []
        """Add the usage of each model call."""

        self.sizes = [estimate_message(message) for message in messages]
        self._steps = _steps(messages)
        self.span = _span(messages, options)
        """The indexes between the checkpoint and the turns that stay."""
        pinned = self._whole_steps(index for index in self.span if messages[index].pinned)
        self.open = [index for index in self.span if index not in pinned]
        """The indexes that the strategy decides on: the span, less what is pinned."""
        self._facts = unpinned(messages, options.pinned_facts)

        fixed = sum(map(estimate_message, self.assemble(Plan())))
        fixed += MESSAGE_OVERHEAD + 2 * _BRIDGE_SIZE
        if options.budget is None:
            share = round(DEFAULT_SHARE * self.size(self.open))
            self._limit = fixed + max(share, LEAST_DEFAULT_ROOM)
        else:
            self._limit = floor((options.budget - sizer.overhead) / sizer.scale)
        self.room = self._limit - fixed
        """What the stand-in's text and the newest messages kept may add up to."""

    @cached_property
    def state(self) -> State:
        """Of the whole conversation, whichever messages are open."""
        from compaction.state.reader import read_state

        return read_state(self.messages)

    @cached_property
    def literals(self) -> Sequence[Mapping[str, "Kind"]]:
        """Of each message. While the job holds them, scoring need not look for them again."""
        from compaction.literals.finder import literals_of

        return list(map(literals_of, self.messages))

    def size(self, indexes: Iterable[int]) -> int:
        return sum(self.sizes[index] for index in indexes)

    def spare(self, plan: Plan) -> int:
        """How much of the budget the plan leaves; negative if it is over."""
        return self._limit - sum(map(estimate_message, self.assemble(plan)))

    def fits(self, plan: Plan) -> bool:
        return self.spare(plan) >= 0

    def newest(self, room: int) -> list[int]:
        """The longest run of the newest open messages that fits and begins at a safe point."""
        start = len(self.open)
        for position in reversed(range(len(self.open))):
            room -= self.sizes[self.open[position]]
            if room < 0:
                break
            if self.messages[self.open[position]].role != "tool":
                start = position
        return self.open[start:]

    def without(self, keep: Iterable[int]) -> list[int]:
        """The open messages that go if these stay."""
        staying = self._whole_steps(keep)
        return [index for index in self.open if index not in staying]

    def gone(self, plan: Plan) -> list[int]:
        """The open messages that the plan leaves out."""
        gone = set(self.without([*plan.keep, *plan.masked]))
        for index in self.open:
            new = plan.masked.get(index)
            if isinstance(new, Message) and self.messages[index].tool_calls and not new.tool_calls:
                gone.update(self._steps[index][1:])
        return sorted(gone)

    def assemble(self, plan: Plan) -> tuple[Message, ...]:
        gone = self.gone(plan)
        staying = sorted(set(range(len(self.messages))).difference(gone))
        pieces: list[tuple[int | None, Message]] = [(i, self.messages[i]) for i in staying]
        if plan.masked:
            masks = {index: plan.masked[index] for index in self.open if index in plan.masked}
            pieces = [(i, self._masked(m, masks[i]) if i in masks else m) for i, m in pieces]
        written = [facts_message(self._facts, self.origin)] if self._facts else []
        if plan.stand_in.strip():
            written.append(Message("user", plan.stand_in, origin=self.origin))
        place = gone[0] if gone else self.span.start
        pieces[place:place] = [(None, message) for message in written]
        return self._bridged(pieces)

    def _masked(self, message: Message, new: str | Message) -> Message:
        # Injected text stays marked as such, or it would pass for a summary.
        origin = INJECTED if message.origin == INJECTED else self.origin
        if isinstance(new, str):
            return replace(message, text=new, origin=origin)
        if new.tool_calls and [c.id for c in new.tool_calls] != [c.id for c in message.tool_calls]:
            raise ValueError("A masked message must keep all of its tool calls, or none.")
        if (new.role, new.tool_call_id) != (message.role, message.tool_call_id):
            raise ValueError("A masked message must keep its role, and a result its call.")
        return new if new.origin == origin else replace(new, origin=origin)

    def _bridged(self, pieces: Sequence[tuple[int | None, Message]]) -> tuple[Message, ...]:
        """Make roles alternate at every seam, the one before the next question included."""
        opening, question = (-1, Message("system")), (len(self.messages), Message("user"))
        joined = []
        for (left, before), (right, message) in pairwise([opening, *pieces, question]):
            is_seam = left is None or right != left + 1
            users_turn = before.role in ("system", "assistant")
            if is_seam and users_turn != (message.role == "user"):
                joined.append(bridge(before, self.origin))
            joined.append(message)
        return tuple(joined[:-1])

    def _whole_steps(self, indexes: Iterable[int]) -> set[int]:
        return {member for index in indexes for member in self._steps[index]}


def _steps(messages: Sequence[Message]) -> list[range]:
    """For each message its step: a message with the results of its calls, never to be parted."""
    starts = [index for index, message in enumerate(messages) if message.role != "tool"]
    steps: list[range] = []
    for start, stop in pairwise([*starts, len(messages)]):
        steps += [range(start, stop)] * (stop - start)
    return steps


def _span(messages: Sequence[Message], options: Options) -> range:
    start = min(options.checkpoint, len(messages))
    while start < len(messages) and messages[start].role in ("system", "tool"):
        start += 1
    if not options.keep_turns:
        return range(start, len(messages))
    turns = [index for index, message in enumerate(messages) if is_request(message)]
    stop = turns[-options.keep_turns :][0] if turns else len(messages)
    return range(start, max(start, stop))


def is_request(message: Message) -> bool:
    """Whether the user typed it, rather than a tool or a compaction."""
    return message.role == "user" and not message.origin
