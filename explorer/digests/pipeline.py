"""One session to one Digest: compaction, analysis, beats, phases, facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from django.db import transaction

from compaction import Message, Model, ModelError, Usage, get_strategy
from compaction.context.json_values import Json
from compaction.context.text import clip
from explorer.common.threads import in_thread
from explorer.digests import computed
from explorer.digests.abridgement import FREE_STRATEGY, read
from explorer.digests.checks import Checker, distinct
from explorer.digests.models import Digest
from explorer.digests.readers import BackgroundModel, is_embedded, room_for
from explorer.digests.stages import ANALYSIS, FACTS, PHASES, UnusableReply, prefix_for
from explorer.digests.story import Scene, scene_of
from explorer.digests.words import words
from explorer.explorations.models import SourceSession
from explorer.transcripts.beats import Beat, find_beats

STAGES = ("compaction", "analysis", "beats", "phases", "facts")

_DIGEST_BUDGET, _INDEX_BUDGET = 12_000, 1500
_SUMMARY_STRATEGY = "through-line-and-facts"
_SMALLEST_RETRY = 150
_FIRST_PROMPT_TOKENS = 125
_MOST_LABELS = 12
_KEPT_DETAIL = "The phases and facts come from an earlier digest"


@dataclass(frozen=True, slots=True)
class Recipe:
    complete: bool
    """Whether to run every stage, or the analysis alone."""
    strategy: str
    budget: int
    """The tokens of the text that the stages read."""

    @classmethod
    async def for_model(
        cls, model: Model, *, complete: bool = True, strategy: str = "", budget: int | None = None
    ) -> Self:
        """The defaults for a model. The embedded engine is too slow to summarise a session."""
        usual = _SUMMARY_STRATEGY if complete and not is_embedded(model) else FREE_STRATEGY
        room = await room_for(model, _DIGEST_BUDGET if complete else _INDEX_BUDGET, budget)
        return cls(complete, get_strategy(strategy or usual).id, room)


async def digest_session(
    session_pk: int, model: BackgroundModel, recipe: Recipe, on_stage: Callable[[str], None]
) -> Digest:
    """Stores the Digest, in one step at the end. Raises ModelError or UnusableReply."""
    on_stage("compaction")
    session, beats, scenes = await in_thread(_load, session_pk)
    budget = recipe.budget
    while True:
        try:
            digest = await _write(scenes, model, recipe, budget, on_stage)
            break
        except ModelError as error:
            budget //= 2
            if error.kind != "overflow" or budget < _SMALLEST_RETRY:
                raise
    digest.session, digest.fingerprint = session, session.fingerprint
    digest.first_prompt = clip(
        next((s.prompt for s in scenes if s.number), ""), _FIRST_PROMPT_TOKENS
    )
    digest.languages = computed.languages(session, scenes)
    digest.tools = list(session.tools)
    digest.files = computed.related_files(session)
    digest.metrics = computed.metrics(session, beats)
    digest.model = str(model.ref)
    digest.usage = Usage.total(model.usages).to_json() | {"calls": len(model.usages)}
    await in_thread(_store, digest)
    return digest


def _load(session_pk: int) -> tuple[SourceSession, list[Beat], list[Scene]]:
    """The fingerprint is read first, so a sync meanwhile can only make the Digest look stale."""
    session = SourceSession.objects.get(pk=session_pk)
    entries = list(session.entries())
    beats = [beat for beat in find_beats(entries) if beat.number or not session.is_run]
    if not beats:
        raise UnusableReply("Nothing in this session was asked or answered.")
    return session, beats, [scene_of(beat, entries[beat.start : beat.end]) for beat in beats]


async def _write(
    scenes: Sequence[Scene],
    model: Model,
    recipe: Recipe,
    budget: int,
    on_stage: Callable[[str], None],
) -> Digest:
    reading = await read(scenes, model, recipe.strategy, budget)
    prefix, checker = prefix_for(reading.text), Checker(scenes)
    on_stage("analysis")
    analysis = await ANALYSIS.ask(model, prefix, shared=recipe.complete)
    digest = Digest(
        complete=recipe.complete,
        summary=checker.summary(analysis.summary),
        topics=distinct(analysis.topics)[:_MOST_LABELS],
        tags=distinct(map(_tag, analysis.tags))[:_MOST_LABELS],
        key_learnings=checker.learnings(analysis.key_learnings)[:_MOST_LABELS],
        solution_type=analysis.solution_type,
        success=analysis.success,
        coverage=reading.coverage,
    )
    if recipe.complete:
        on_stage("beats")
        if len(scenes) > 1:
            on_stage("phases")
            digest.phases = await _phases(model, prefix, checker)
        else:
            only, name = scenes[0].number, next(iter(digest.topics), "The whole session")
            digest.phases = [{"name": name, "summary": "", "firstBeat": only, "lastBeat": only}]
        on_stage("facts")
        digest.facts = await _facts(model, prefix, checker)
    digest.notes = [*reading.notes, *checker.notes]
    return digest


async def _phases(model: Model, prefix: Sequence[Message], checker: Checker) -> list[Json]:
    try:
        return checker.phases((await PHASES.ask(model, prefix, shared=True)).phases)
    except UnusableReply as fault:
        checker.notes.append(str(fault))
        return []


async def _facts(model: Model, prefix: Sequence[Message], checker: Checker) -> list[Json]:
    try:
        offered = (await FACTS.ask(model, prefix, shared=True)).facts
    except UnusableReply as fault:
        checker.notes.append(str(fault))
        return []
    return await in_thread(checker.facts, offered)


def _tag(text: str) -> str:
    return "-".join(text.lower().strip("#,; ").split()) if words(text) else ""


def _store(digest: Digest) -> None:
    """Saves a Digest. An analysis alone keeps the earlier phases and facts."""
    with transaction.atomic():
        earlier = None if digest.complete else Digest.objects.filter(pk=digest.pk).first()
        if earlier:
            digest.complete = earlier.complete and earlier.fingerprint == digest.fingerprint
            digest.phases, digest.facts = earlier.phases, earlier.facts
            digest.notes += earlier.failures.values()
        if earlier and (digest.phases or digest.facts):
            digest.notes.append(_KEPT_DETAIL + ("." if digest.complete else ", which is stale."))
        digest.save()
