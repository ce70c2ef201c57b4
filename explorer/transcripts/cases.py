"""The places at which a session is cut, to score compactions against what came later."""

from collections.abc import Iterator, Sequence

from compaction.context.messages import Message
from compaction.evaluation import Case
from explorer.transcripts.beats import context_of, find_beats
from explorer.transcripts.transcript import Entry


def cases_before_prompts(
    entries: Sequence[Entry], *, most: int = 3, least_tokens: int = 20_000
) -> Iterator[Case]:
    """Spread evenly over the prompts that were asked of a context of at least `least_tokens`."""
    ends = [beat.end for beat in find_beats(entries)[:-1] if beat.context_tokens >= least_tokens]
    number = min(most, len(ends))
    for step in range(number):
        yield _case(entries, ends[(2 * step + 1) * len(ends) // (2 * number)])


def own_compactions(entries: Sequence[Entry]) -> Iterator[tuple[Case, list[Message]]]:
    """Each compaction whose summary can be read, with the context that the tool left."""
    for position, entry in enumerate(entries):
        if entry.kind == "compaction" and entry.message.text.strip():
            case = _case(entries, position)
            if case.before:
                yield case, scored_context([entry])


def _case(entries: Sequence[Entry], cut: int) -> Case:
    later = [entry.message for entry in entries[cut:] if not entry.replaces_context]
    return Case(scored_context(entries[:cut]), later)


def scored_context(entries: Sequence[Entry]) -> list[Message]:
    """The context without its system prompt, which outlives any compaction."""
    return [message for message in context_of(entries) if message.role != "system"]
