"""Scoring a compaction in hindsight: against the state at a cut, and what was needed after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from compaction.compactor import compact
from compaction.context.messages import Message
from compaction.context.model import Model
from compaction.context.sizes import Sizer
from compaction.formats.plain_text import full_text
from compaction.literals.finder import literals_of
from compaction.literals.loss import Standing
from compaction.options import Options
from compaction.scorecard import Tally, score, tally
from compaction.state.presence import Presence, is_short
from compaction.state.reader import read_state
from compaction.state.values import Quote

ROWS = {
    "lastRequest": "Start and end of the last request",
    "lastAnswer": "Start and end of the last answer",
    "shortRequests": "Requests of up to 400 characters",
    "rules": "Rules",
    "changedFiles": "Names of changed files",
    "todos": "Open todos",
    "effects": "Commands with lasting effects",
    "summaryLines": "Lines of the earlier summary",
    "neededLiterals": "Literals needed later",
}
"""Each row's key in JSON, and its label."""

_SHORTEST_LINE = 20
"""In characters. Shorter lines, such as a closing brace, would stand by chance."""


@dataclass(frozen=True, slots=True)
class Outcome:
    rows: dict[str, Tally]
    """By the keys of ROWS. A row with a total of 0 had nothing to keep."""
    tokens_before: int
    tokens_after: int
    over_budget: bool = False
    """Then only the newest part that fits was scored: staying large must not pay."""


@dataclass(frozen=True)
class Case:
    """A context at some cut in a session, and the messages that followed."""

    before: Sequence[Message]
    later: Sequence[Message]

    async def run(self, strategy: str, budget: int, model: Model | None = None) -> Outcome:
        """Compact with this strategy, and score the result. Raises what `compact` raises."""
        options = Options(budget=budget)
        result = fitting = await compact(self.before, strategy, model=model, options=options)
        if over := result.tokens_after > budget:
            fitting = await compact(result.messages, "recent", options=options)
        return Outcome(
            self._rows(fitting.messages), result.tokens_before, result.tokens_after, over
        )

    def judge(self, after: Sequence[Message]) -> Outcome:
        """Score a compaction that was made elsewhere, such as the coding tool's own."""
        return Outcome(self._rows(after), Sizer().total(self.before), Sizer().total(after))

    @cached_property
    def needed(self) -> list[Quote]:
        """The earlier paths, URLs and identifiers that the assistant is first to use again."""
        known: dict[str, int] = {}
        for index, message in enumerate(self.before):
            known |= dict.fromkeys(_references(message), index)
        speakers: dict[str, str] = {}
        for message in self.later:
            for text in _references(message):
                speakers.setdefault(text, message.role)
        used = (text for text, role in speakers.items() if role == "assistant")
        return [Quote(text, known[text]) for text in used if text in known]

    def _rows(self, after: Sequence[Message]) -> dict[str, Tally]:
        state, card = read_state(self.before), score(self.before, after)
        present, standing = Presence("\n".join(map(full_text, after))), Standing(after)
        lost = set(card.requests.lost)
        lines = (
            Quote(line.strip(), summary.index)
            for summary in state.summaries
            for line in summary.text.split("\n")
            if len(line.strip()) > _SHORTEST_LINE
        )
        return {
            "lastRequest": tally((r, r not in lost) for r in state.requests[-1:]),
            "lastAnswer": card.last_answer,
            "shortRequests": tally((r, r not in lost) for r in state.requests if is_short(r.text)),
            "rules": card.rules,
            "changedFiles": card.files,
            "todos": card.todos,
            "effects": card.effects,
            "summaryLines": tally((line, present.words(line.text)) for line in lines),
            "neededLiterals": tally((quote, quote.text in standing) for quote in self.needed),
        }


def _references(message: Message) -> Iterator[str]:
    parameters = {name for call in message.tool_calls for name in call.input}
    for text, kind in literals_of(message).items():
        if kind in ("path", "url", "identifier") and text not in parameters:
            yield text
