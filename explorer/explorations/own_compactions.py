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
from explorer.common.scores import Scores
from explorer.common.threads import on_own_loop
from explorer.transcripts.cases import scored_context
from explorer.transcripts.transcript import Entry


@dataclass(frozen=True, slots=True)
class Side:
    """One way of compacting the context, and what came of it."""

    messages: Sequence[Message]
    lost: dict[str, Kind]
    scores: Scores

    @property
    def tokens(self) -> int:
        return Sizer().total(self.messages)

    @property
    def text(self) -> str:
        return transcript(self.messages)


@dataclass(frozen=True, slots=True)
class Comparison:
    tokens_before: int
    literals: dict[str, Kind]
    theirs: Side
    ours: Side

    @property
    def by_kind(self) -> list[tuple[Kind, int, int, int]]:
        """Each kind, how many there were, and how many the tool and the ledger lost."""
        theirs, ours = Counter(self.theirs.lost.values()), Counter(self.ours.lost.values())
        kinds = Counter(self.literals.values()).most_common()
        return [(kind, had, theirs[kind], ours[kind]) for kind, had in kinds]


def compare(before: Sequence[Entry], compaction: Entry) -> Comparison | None:
    """The tool's compaction beside the ledger's; `None` if its summary or input is missing."""
    replaced, summary = scored_context(before), scored_context([compaction])
    if not replaced or not compaction.message.text.strip():
        return None
    options = Options(budget=Sizer().total(summary))
    ledger = on_own_loop(compact, replaced, "ledger", options=options).messages

    def side(after: Sequence[Message]) -> Side:
        return Side(after, lost_literals(replaced, after), Scores.between(replaced, after))

    return Comparison(Sizer().total(replaced), literals_in(replaced), side(summary), side(ledger))
