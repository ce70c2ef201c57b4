"""The compaction stage: a session of any length becomes one text that the model has room for."""

from collections.abc import Sequence
from dataclasses import dataclass

from compaction import CompactionError, Model, Options, compact, get_strategy
from compaction.context.sizes import estimate_text
from compaction.context.text import clip, count
from compaction.formats.plain_text import transcript
from explorer.digests.story import Scene, outline

FREE_STRATEGY = "ledger"
_SUMMARY_SHARE, _LEDGER_SHARE = 0.4, 0.2


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    coverage: str = ""
    """What the model did not see, in words; empty if it saw everything."""
    notes: tuple[str, ...] = ()


async def read(scenes: Sequence[Scene], model: Model, strategy: str, budget: int) -> Reading:
    """The whole story if it fits; else a strategy's notes on it, and an outline of its Beats."""
    whole = "\n\n".join(scene.text for scene in scenes)
    size = estimate_text(whole)
    shortened = sum(scene.shortened for scene in scenes)
    cut = f" It saw only the start of {count(shortened, 'long tool message')}." if shortened else ""
    if size <= budget:
        return Reading(whole, cut and f"The model read every prompt and answer.{cut}")

    notes: tuple[str, ...] = ()
    try:
        gist, notes = await _compact(scenes, model, strategy, budget)
    except CompactionError as error:
        notes = (f"{strategy} gave no usable summary, so {FREE_STRATEGY} stood in. {error}",)
        strategy = FREE_STRATEGY
        gist, _ = await _compact(scenes, model, strategy, budget)
    sketches = outline(scenes, budget - estimate_text(gist))
    text = "\n\n".join([f"[Notes on the whole session]\n{gist}", *sketches])
    sampled = f"{len(sketches):,} of its {count(len(scenes), 'beat')}"
    beats = "every beat" if len(sketches) == len(scenes) else sampled
    if get_strategy(strategy).uses_model:
        coverage = f"Written from a summary of the session and excerpts of {beats}.{cut}"
    else:
        coverage = (
            f"The model saw only part of the session: about {estimate_text(text):,} of "
            f"{size:,} tokens, with excerpts of {beats}."
        )
    return Reading(text, coverage, notes)


async def _compact(
    scenes: Sequence[Scene], model: Model, strategy: str, budget: int
) -> tuple[str, tuple[str, ...]]:
    messages = [message for scene in scenes for message in scene.messages()]
    uses_model = get_strategy(strategy).uses_model
    room = max(int(budget * (_SUMMARY_SHARE if uses_model else _LEDGER_SHARE)), 1)
    result = await compact(messages, strategy, model=model, options=Options(budget=room))
    gist = result.text if uses_model else transcript(result.messages)
    notes = [note for note in result.notes if uses_model and "budget" not in note]
    if uses_model and estimate_text(gist) > budget * 2 // 3:
        notes.append("The summary was too long for the model's window, so its end was left out.")
    return clip(gist, budget * 2 // 3), tuple(notes)
