"""What a coding tool's own compaction lost, beside what the ledger loses in the same room."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from compaction import Options, compact
from compaction.context.messages import Message
from compaction.context.sizes import Sizer
from compaction.formats.plain_text import transcript
from compaction.literals.finder import Kind
from compaction.literals.loss import literals_in, lost_literals
from explorer.common.threads import on_loop
from explorer.transcripts.beats import context_of
from explorer.transcripts.transcript import Entry


@dataclass(frozen=True, slots=True)
class Side:
    """One way of compacting the context, and what came of it."""

    messages: Sequence[Message]
    lost: dict[str, Kind]
    had: int

    @property
    def tokens(self) -> int:
        return Sizer().total(self.messages)

    @property
    def text(self) -> str:
        return transcript(self.messages)

    @property
    def kept(self) -> int:
        return self.had - len(self.lost)

    @property
    def share_kept(self) -> float | None:
        return self.kept / self.had if self.had else None


@dataclass(frozen=True, slots=True)
class Comparison:
    tokens_before: int
    literals: dict[str, Kind]
    """The context's literals: first those that were said, then those that a tool printed."""
    theirs: Side
    ours: Side

    @property
    def by_kind(self) -> list[tuple[Kind, int, int, int]]:
        """Each kind, how many there were, and how many the tool and the ledger lost."""
        theirs, ours = Counter(self.theirs.lost.values()), Counter(self.ours.lost.values())
        kinds = Counter(self.literals.values()).most_common()
        return [(kind, had, theirs[kind], ours[kind]) for kind, had in kinds]

    @property
    def only_theirs_lost(self) -> list[str]:
        return self._lost(by_them=True, by_us=False)

    @property
    def only_ours_lost(self) -> list[str]:
        return self._lost(by_them=False, by_us=True)

    @property
    def both_lost(self) -> list[str]:
        return self._lost(by_them=True, by_us=True)

    def _lost(self, *, by_them: bool, by_us: bool) -> list[str]:
        theirs, ours = self.theirs.lost, self.ours.lost
        return [
            text for text in self.literals if (text in theirs, text in ours) == (by_them, by_us)
        ]


def compare(before: Sequence[Entry], compaction: Entry) -> Comparison | None:
    """The tool's compaction beside the ledger's; `None` if its summary or input is missing.

    The system prompt outlives any compaction, so it is on neither side.
    """
    replaced, summary = _said(before), _said([compaction])
    if not replaced or not compaction.message.text.strip():
        return None
    options = Options(budget=Sizer().total(summary))
    ledger = on_loop(compact, replaced, "ledger", options=options).messages
    literals = literals_in(m for m in replaced if m.role != "tool") | literals_in(replaced)
    return Comparison(
        Sizer().total(replaced),
        literals,
        theirs=Side(summary, lost_literals(replaced, summary), len(literals)),
        ours=Side(ledger, lost_literals(replaced, ledger), len(literals)),
    )


def _said(entries: Sequence[Entry]) -> list[Message]:
    return [message for message in context_of(entries) if message.role != "system"]
