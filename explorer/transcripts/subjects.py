"""A context to compact, and compacting it. With a file, this needs no Django and no database."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from compaction import (
    Compaction,
    CompactionError,
    Message,
    Model,
    Options,
    Sizer,
    ToolSpec,
    compact,
    get_strategy,
)
from compaction.context.json_values import Json, known
from compaction.conversation import Conversation
from compaction.formats.records import to_json
from explorer.common.consent import Consent, Estimate
from explorer.common.errors import invalid_if
from explorer.common.redaction import mask_message
from explorer.transcripts.beats import context_at
from explorer.transcripts.registry import read_file
from explorer.transcripts.transcript import Entry
from explorer.transcripts.umwelten import RUNS


@dataclass(frozen=True, slots=True)
class Subject:
    """The context of a transcript file, a Source Session or a Run."""

    title: str
    messages: Sequence[Message]
    skipped: Mapping[str, int] = field(default_factory=dict)
    """How many records could not be read, by reason."""
    run_id: str = ""
    """The Run that it is, or that its file was written from."""
    private: bool = True
    """False for a Run's text, which was written to be sent and must stay as the cache has it."""
    tools: Sequence[ToolSpec] = ()
    sizer: Sizer = field(default_factory=Sizer)
    pinned_facts: tuple[str, ...] = ()
    session_id: str = ""
    source: str = ""
    project: str = ""
    model: str = ""
    history: Sequence[Message] = ()
    """All that was ever said in it, on both sides of every compaction."""
    unsummarised: Sequence[Message] = ()
    """What its tool compacted away, if the summary is one that only the provider can read."""

    @classmethod
    def of_entries(
        cls, title: str, entries: Iterable[Entry], beat: int | None = None, *, whole: bool = False
    ) -> Self:
        entries = list(entries)
        with invalid_if(ValueError):
            messages = context_at(entries, beat, whole=whole)
        history = [entry.message for entry in entries]
        end = _sealed_at(entries) if beat is None and not whole else 0
        return cls(title, messages, history=history, unsummarised=history[:end])

    @classmethod
    def of_file(cls, path: str | Path, beat: int | None = None, *, whole: bool = False) -> Self:
        """As it stood at the end of `beat`. With `whole`, as if its tool had never compacted."""
        skipped: Counter[str] = Counter()
        transcript = read_file(Path(path).expanduser().absolute(), skipped)
        subject = cls.of_entries(transcript.title, transcript.entries, beat, whole=whole)
        return replace(
            subject,
            skipped=skipped,
            run_id=transcript.key if transcript.source == RUNS else "",
            session_id=transcript.id,
            source=transcript.source,
            project=transcript.project,
            model=transcript.model,
        )

    def consent(self, model: Model, budget: int | None = None) -> Consent:
        """What the user must agree to before this model summarises it."""
        estimate = Estimate.of_summary(self.sizer.total(self.messages), budget, model.rates())
        return Consent(model, "the summary", estimate, self.private)

    def check(self) -> None:
        if all(message.role == "system" for message in self.messages):
            raise CompactionError("There is nothing to compact: it holds no conversation.")

    async def compact(
        self, strategy: str, options: Options | None = None, model: Model | None = None
    ) -> Compaction:
        """Keys are masked if private text would leave this machine."""
        self.check()
        options, messages = options or Options(), self.messages
        if model and Consent(model, private=self.private).warning:
            messages = Conversation.of(messages).disguised(mask_message)
        options = replace(options, pinned_facts=(*self.pinned_facts, *options.pinned_facts))
        with invalid_if(ValueError):
            return await compact(
                messages, strategy, model=model, options=options, tools=self.tools, sizer=self.sizer
            )


def _sealed_at(entries: Sequence[Entry]) -> int:
    """Where the last compaction is, if it has no summary to read. Otherwise 0."""
    for at, entry in reversed(list(enumerate(entries))):
        if entry.replaces_context:
            return at if entry.kind == "compaction" and not entry.message.text else 0
    return 0


def compaction_json(result: Compaction, strategy: str) -> Json:
    """What `compact --json` prints. It reads back as a message list."""
    return known(
        strategy=strategy,
        tokensBefore=result.tokens_before,
        tokensAfter=result.tokens_after,
        literalsKept=result.literals_kept,
        scorecard=result.scorecard.to_json() if result.scorecard else None,
        text=result.text,
        notes=result.notes,
        fates=result.fates,
        records=[{"kind": record.kind, "text": record.text} for record in result.records] or None,
        usage=result.usage.to_json() if get_strategy(strategy).uses_model else None,
        messages=[to_json(m) | known(pinned=m.pinned or None) for m in result.messages],
    )
