"""A handoff: the state of the work, the live literals that it lacks, the newest messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from compaction.context.messages import INJECTED, TOOL_SUMMARY, user
from compaction.context.sizes import estimate_text, unrounded_estimate
from compaction.context.stand_ins import OPENING, is_stand_in
from compaction.context.text import count
from compaction.job import Job, Plan
from compaction.literals.loss import Standing
from compaction.literals.priority import rank
from compaction.literals.shortlist import list_literals
from compaction.state.handoff import HEADINGS, as_card, entry, write_sections
from compaction.state.layout import CHAT_TURNS, WORK_TURNS, fit
from compaction.state.reader import read_state
from compaction.state.tool_names import kind_of
from compaction.strategy import Strategy

_TAIL_SHARE = 0.1
_AMPLE = 6000
"""Room beyond this is split evenly between the handoff and the newest messages."""


async def plan(job: Job) -> Plan:
    if job.fits(everything := Plan(keep=job.open)):
        return everything
    return Ledger(job).plan()


@dataclass(frozen=True, slots=True)
class _Draft:
    text: str
    tail: Sequence[int]
    spare: int
    has_essentials: bool


class Ledger:
    def __init__(self, job: Job, summary: str = ""):
        """A model's `summary` stands whole, in place of any earlier one."""
        self._job = job
        self._summary = summary
        self._state = job.state
        coding = _is_coding(job)
        self._turns = WORK_TURNS if coding else CHAT_TURNS
        self._literals = rank(job.messages, job.literals, coding=coding)
        listed = list_literals(self._literals, job.room, ())
        self._literals_size = unrounded_estimate(f"\n\n{write_sections({'literals': listed})}")

    def plan(self) -> Plan:
        job = self._job
        room = job.room - estimate_text(self._summary)
        draft = self._draft(self._tail(int(room * _TAIL_SHARE) + max(room - _AMPLE, 0) // 2))
        if draft.tail and not draft.has_essentials:
            draft = self._draft([])
        longer = self._tail(job.size(draft.tail) + draft.spare)
        if len(longer) > len(draft.tail) and (second := self._draft(longer)).has_essentials:
            draft = second
        state, tail = self._state, draft.tail
        retold = [quote.index for quote in (*state.requests, *state.summaries, *state.answers[-1:])]
        kept = f"*Then the newest {count(len(tail), 'message')}, word for word.*" if tail else ""
        return Plan(
            draft.text,
            tail,
            summarised=job.open if self._summary else retold * bool(draft.text),
            text="\n\n".join(filter(None, [as_card(draft.text), kept])),
        )

    def _tail(self, room: int) -> list[int]:
        """The newest messages, back to no further than what an earlier compaction wrote."""
        tail = self._job.newest(room)
        written = [at for at, index in enumerate(tail) if is_stand_in(self._job.messages[index])]
        return tail[written[-1] + 1 :] if written else tail

    def _draft(self, tail: Sequence[int]) -> _Draft:
        job = self._job
        gone = job.without(tail)
        staying = set(range(len(job.messages))).difference(gone)
        # Edits and effects are counted, so those that stay must not be in the handoff as well.
        removed = read_state(job.messages, gone) if staying else self._state
        now = {file.path: file for file in self._state.files}
        # A command that was left running may have ended in the messages that stay.
        ended = {(c.index, c.text): c for c in self._state.effects}
        state = replace(
            self._state,
            files=tuple(replace(now.get(f.path, f), edits=f.edits) for f in removed.files),
            effects=tuple(
                replace(ended.get((c.index, c.text), c), runs=c.runs) for c in removed.effects
            ),
            summaries=() if self._summary else self._state.summaries,
        )
        blocks = [OPENING]
        if self._summary:
            blocks.append(write_sections({"summaries": [entry(self._summary)]}))
        room = job.room - job.size(tail)
        heading = unrounded_estimate(f"\n\n{HEADINGS['literals']}")
        outline = fit(
            state,
            room - estimate_text("\n\n".join(blocks)),
            self._turns,
            staying,
            self._literals_size,
        )
        blocks.append(outline.text())
        standing = Standing([*(job.messages[index] for index in staying), *map(user, blocks)])
        literals = list_literals(self._literals, outline.left - heading, standing)
        blocks.append(write_sections({"literals": literals}))
        text = "\n\n".join(filter(None, blocks)) if any(blocks[1:]) else ""
        has_essentials = outline.is_whole("rules") and outline.is_whole("todos")
        return _Draft(text, tail, room - estimate_text(text), has_essentials)


def _is_coding(job: Job) -> bool:
    """A coding tool's session, even one that an earlier compaction left with no calls."""
    state = job.state
    return bool(state.files or state.effects or state.checks or state.todos) or any(
        message.origin in (INJECTED, TOOL_SUMMARY)
        or any(kind_of(call.name) for call in message.tool_calls)
        for message in job.messages
    )


STRATEGY = Strategy(
    "ledger",
    "Ledger",
    "A handoff: requests, rules, todos, changes and exact strings, then the newest messages. Free.",
    plan,
)
