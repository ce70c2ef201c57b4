"""The live context of a session or a Run, and what each strategy makes of it under a draft."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from compaction import (
    Message,
    Model,
    Options,
    Sizer,
    Strategy,
    get_strategy,
    strategies,
    with_pinned_facts,
    with_summary,
)
from compaction.edits import summary_of
from compaction.formats.plain_text import transcript
from compaction.job import DEFAULT_SHARE
from compaction.literals.priority import rank
from compaction.scorecard import score
from explorer.common.errors import EXPLAINED
from explorer.common.scores import Scores
from explorer.common.threads import on_own_loop
from explorer.explorations.drafts.store import DEFAULT_STRATEGY, Draft, Saved
from explorer.explorations.models import SourceSession
from explorer.explorations.subjects import session_subject
from explorer.handover.once import fingerprint
from explorer.handover.resume import Handover, compact_for, portable_subject
from explorer.runs.models import Run
from explorer.runs.store.subjects import run_subject
from explorer.transcripts.stores import STORES
from explorer.transcripts.subjects import Subject

logger = logging.getLogger(__name__)

Original = SourceSession | Run

_THOUSANDS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1000)
_BUDGETS = (500, 750, *(int(1000 * thousands) for thousands in _THOUSANDS))
_LEAST_DEFAULT = 4000


@dataclass(frozen=True)
class Version:
    """One strategy's context as it would be handed over, with the pins and any edit."""

    strategy: Strategy
    base: Saved | None = None
    """`None` if a model has yet to write it, or the strategy failed."""
    messages: Sequence[Message] = ()
    tokens: int = 0
    scores: Scores | None = None
    error: str = ""
    rewrite: Saved | None = None
    """A newer text by a model, which waits for the user to take it."""

    @cached_property
    def text(self) -> str | None:
        """What the strategy wrote, which is the part that can be edited."""
        return summary_of(self.messages)

    @property
    def rewritten_text(self) -> str | None:
        return summary_of(self.rewrite.messages) if self.rewrite else None

    @cached_property
    def around_text(self) -> tuple[str, str]:
        """The messages before that text, and those after it."""
        texts = [message.text for message in self.messages]
        at = len(texts) if self.text is None else texts.index(self.text)
        return transcript(self.messages[:at]), transcript(self.messages[at + 1 :])

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.messages)


class LiveContext:
    """A context as its tool last had it. It remembers the versions made of it."""

    def __init__(self, subject: Subject) -> None:
        subject.check()
        self.subject = subject
        self.entry_count = len(subject.history)
        self.tool = subject.source if subject.source in STORES else next(iter(STORES))
        """The one in which sizes are reckoned."""
        self.tokens = Sizer().total(self.subject.messages)
        self.budgets = _BUDGETS[: max(bisect_left(_BUDGETS, self.tokens), 1) + 1]
        """The slider's stops, up to the first that holds everything."""
        self._carried = portable_subject(self.subject)
        self._literals = rank(self._carried.messages)
        self._made = lru_cache(64)(self._make)
        self._finished = lru_cache(64)(self._finish)

    def budget(self, draft: Draft) -> int:
        wanted = draft.budget or max(self.tokens * DEFAULT_SHARE, _LEAST_DEFAULT)
        return min(self.budgets, key=lambda budget: abs(budget - wanted))

    def chosen(self, draft: Draft) -> Version:
        """The default stands in for a strategy that has nothing to show, or is gone."""
        wanted = (s for s in strategies() if s.id == draft.strategy)
        if (strategy := next(wanted, None)) and (version := self.version(strategy, draft)).base:
            return version
        return self.version(get_strategy(DEFAULT_STRATEGY), draft)

    def version(self, strategy: Strategy, draft: Draft) -> Version:
        base, pins = draft.saved.get(strategy.id), tuple(draft.pins)
        if base is None and not strategy.uses_model:
            try:
                base = self._made(strategy.id, self.budget(draft), pins)
            except EXPLAINED as error:
                return Version(strategy, error=str(error))
            except Exception as error:  # Another package's strategy must not take the screen down.
                logger.exception("The strategy %s failed", strategy.id)
                return Version(strategy, error=f"Unexpected {type(error).__name__}: {error}")
        rewrite = draft.rewrites.get(strategy.id)
        return self._finished(strategy, base, pins, rewrite) if base else Version(strategy)

    async def compact(
        self, strategy: str, budget: int, pins: Sequence[str], model: Model | None = None
    ) -> Saved:
        """Run a strategy, leaving room for the pins, which are added afterwards."""
        room = max(budget - Sizer().total(with_pinned_facts([], pins)), 1)
        result = await compact_for(self._carried, self.tool, strategy, Options(budget=room), model)
        notes = tuple(note for note in result.notes if not note.startswith("Over the budget"))
        name, usage = (str(model.ref), result.usage) if model else ("", None)
        return Saved(result.messages, budget, self.entry_count, notes, name, usage)

    def _make(self, strategy: str, budget: int, pins: tuple[str, ...]) -> Saved:
        return on_own_loop(self.compact, strategy, budget, pins)

    def _finish(
        self, strategy: Strategy, base: Saved, pins: tuple[str, ...], rewrite: Saved | None
    ) -> Version:
        messages = base.messages if base.edit is None else with_summary(base.messages, base.edit)
        messages = with_pinned_facts(messages, (*self.subject.pinned_facts, *pins))
        written = Handover.of(self.subject, messages, self.tool).session.messages
        scores = Scores.of(score(self._carried.messages, messages), self._literals)
        return Version(strategy, base, messages, Sizer().total(written), scores, rewrite=rewrite)


def live_context(original: Original) -> LiveContext:
    """The same one for as long as the original is unchanged and among the last few asked for."""
    if isinstance(original, Run):
        return _live_context(original, original.version)
    return _live_context(original, original.public_id, original.entry_count, original.updated_at)


@lru_cache(3)
def _live_context(original: Original, *_revision: object) -> LiveContext:
    if isinstance(original, Run):
        return LiveContext(run_subject(original))
    return LiveContext(session_subject(original))
