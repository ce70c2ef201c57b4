"""The scorecard: how much of the state of the work, and of the literals, a compaction kept.

Only what stands word for word counts, so a fair paraphrase is scored as a loss.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from compaction.context.json_values import Json
from compaction.context.messages import Message
from compaction.formats.plain_text import full_text
from compaction.state.values import Quote, State

_ROWS = {
    "requests": ("requests", "Requests"),
    "rules": ("rules", "Rules"),
    "last_answer": ("lastAnswer", "Last answer"),
    "todos": ("todos", "Open todos"),
    "files": ("changedFiles", "Changed files"),
    "effects": ("effects", "Effects"),
    "literals": ("literals", "Literals"),
}
LABELS = dict(_ROWS.values())
"""Each row's label, by its key in JSON."""


@dataclass(frozen=True, slots=True)
class Tally:
    total: int
    lost: tuple[Quote, ...]
    """Each with its message's index in the input. Pinning its text as a fact keeps it."""

    @property
    def kept(self) -> int:
        return self.total - len(self.lost)

    @property
    def share(self) -> float | None:
        return self.kept / self.total if self.total else None

    def to_json(self, most_lost: int | None = None) -> Json:
        lost = [{"text": quote.text, "index": quote.index} for quote in self.lost[:most_lost]]
        return {"kept": self.kept, "total": self.total, "lost": lost}


@dataclass(frozen=True, slots=True)
class Scorecard:
    requests: Tally
    """A short one must stand whole, and a long one by its start and end."""
    rules: Tally
    last_answer: Tally
    todos: Tally
    files: Tally
    """A changed file counts as kept if its name stands."""
    effects: Tally
    literals: Tally

    def rows(self) -> list[tuple[str, Tally]]:
        """Each row's label and tally."""
        return [(label, getattr(self, name)) for name, (_, label) in _ROWS.items()]

    def tallies(self) -> dict[str, Tally]:
        """Each row's tally, by its key in JSON."""
        return {key: getattr(self, name) for name, (key, _) in _ROWS.items()}

    def counts(self) -> dict[str, dict[str, int]]:
        """`kept` and `total` of each row that has something to count: small enough to store."""
        tallies = self.tallies().items()
        return {key: {"kept": t.kept, "total": t.total} for key, t in tallies if t.total}

    def to_json(self, most_lost: int | None = 50) -> Json:
        """Each row lists at most `most_lost` of its losses: those of literals run to thousands."""
        return {key: tally.to_json(most_lost) for key, tally in self.tallies().items()}


def score(
    before: Sequence[Message], after: Sequence[Message], state: State | None = None
) -> Scorecard:
    """Score any compaction, ours or a tool's. Pass the `state` of `before` if it is at hand."""
    # Late, since their patterns take longer to compile than the rest of the package to import.
    from compaction.literals.loss import Standing
    from compaction.state.handoff import command_record
    from compaction.state.presence import Presence, file_names
    from compaction.state.reader import read_state

    state = state or read_state(before)
    anywhere = Presence("\n".join(map(full_text, after)))
    # What the user said is not kept because some file happens to hold the words.
    from_user = Presence("\n".join(message.text for message in after if message.role == "user"))
    names, standing = file_names(state.files), Standing(after)
    return Scorecard(
        requests=tally((r, from_user.request(r.text)) for r in state.requests),
        rules=tally((rule, from_user.words(rule.text)) for rule in state.rules),
        last_answer=tally((answer, anywhere.quote(answer.text)) for answer in state.answers[-1:]),
        todos=tally((Quote(t.text, t.index), anywhere.words(t.text)) for t in state.todos),
        files=tally((Quote(f.path, f.index), anywhere.words(names[f.path])) for f in state.files),
        effects=tally(
            (Quote(command_record(c), c.index), anywhere.command(c)) for c in state.effects
        ),
        literals=tally((literal, literal.text in standing) for literal in _literals(before)),
    )


def tally(items: Iterable[tuple[Quote, bool]]) -> Tally:
    """Count pairs of an item and whether it was kept."""
    found = list(items)
    return Tally(len(found), tuple(quote for quote, is_kept in found if not is_kept))


def _literals(messages: Sequence[Message]) -> Iterator[Quote]:
    from compaction.literals.finder import literals_of

    first: dict[str, int] = {}
    for index, message in enumerate(messages):
        if message.role != "system":
            first |= dict.fromkeys(filterfalse(first.__contains__, literals_of(message)), index)
    return (Quote(text, index) for text, index in first.items())
