"""The one store of Digests, which `digest build` and `index` both write."""

from typing import Any, Literal, get_args

from django.db import models
from django.utils import timezone

from compaction.context.json_values import Json, known
from explorer.digests.words import words
from explorer.explorations.models import SourceSession

SolutionType = Literal["bug-fix", "feature", "refactor", "exploration", "question", "other"]
Success = Literal["yes", "partial", "no", "unclear"]
SOLUTION_TYPES: tuple[SolutionType, ...] = get_args(SolutionType)
OUTCOMES = {"yes": "succeeded", "partial": "partly done", "no": "failed", "unclear": "unclear"}
NO_USABLE = "gave no usable"
"""In the note of a stage that failed, before the stage's name."""

_SCANNED = ["session", "success", "solution_type", "tag_words", "topic_words", "tool_words"]


class Digest(models.Model):
    session = models.OneToOneField(
        SourceSession, models.CASCADE, primary_key=True, related_name="digest"
    )
    fingerprint = models.TextField(help_text="The session's, when it was read.")
    complete = models.BooleanField(default=False, help_text="False after the analysis alone.")
    solution_type = models.TextField(default="other")
    success = models.TextField(default="unclear")

    # Ranking scans the short three in an index. Triggers copy the long two to `digests_words`;
    # SQLite drops those triggers if a migration rebuilds this table.
    tag_words = models.TextField(editable=False)
    topic_words = models.TextField(editable=False)
    tool_words = models.TextField(editable=False)
    summary_words = models.TextField(editable=False)
    prompt_words = models.TextField(editable=False)

    summary = models.TextField()
    topics = models.JSONField(default=list)
    tags = models.JSONField(default=list)
    key_learnings = models.JSONField(default=list)
    languages = models.JSONField(default=list)
    tools = models.JSONField(default=list)
    model = models.TextField(help_text="Who wrote it, as provider/model.")
    usage = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    coverage = models.TextField(blank=True, help_text="What the model read; empty for everything.")
    notes = models.JSONField(default=list)
    metrics = models.JSONField(default=dict)
    first_prompt = models.TextField(blank=True)
    phases = models.JSONField(default=list, help_text="{name, summary, firstBeat, lastBeat}")
    facts = models.JSONField(default=list, help_text="{text, beat, supported}")
    files = models.JSONField(default=list)

    class Meta:
        indexes = [models.Index(fields=_SCANNED, name="digest_ranking")]

    def __str__(self) -> str:
        return f"Digest of {self.session}"

    def save(self, **options: Any) -> None:
        self.tag_words = searchable(*self.tags)
        self.topic_words = searchable(*self.topics)
        self.tool_words = searchable(*self.tools)
        self.summary_words = searchable(self.summary, *self.key_learnings)
        self.prompt_words = searchable(self.first_prompt)
        super().save(**options)

    @property
    def is_stale(self) -> bool:
        return self.fingerprint != self.session.fingerprint

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.success]

    @property
    def failures(self) -> dict[str, str]:
        """The note of each stage that failed, by the stage's name."""
        stages = ("phases", "facts")
        return {s: note for s in stages for note in self.notes if f" {NO_USABLE} {s} " in note}

    @property
    def caveats(self) -> list[str]:
        """The warnings to show with this Digest."""
        stale = "Stale: the session has changed since this digest was written."
        return [text for text in (stale * self.is_stale, self.coverage, *self.notes) if text]

    def to_json(self) -> Json:
        return known(
            topics=self.topics,
            tags=self.tags,
            summary=self.summary,
            keyLearnings=self.key_learnings,
            solutionType=self.solution_type,
            languages=self.languages,
            toolsUsed=self.tools,
            success=self.success,
            relatedFiles=self.files,
            phases=self.phases,
            facts=self.facts,
            metrics=self.metrics,
            complete=self.complete,
            stale=self.is_stale,
            coverage=self.coverage or None,
            notes=self.notes or None,
            model=self.model,
            usage=self.usage,
            createdAt=self.created_at.isoformat(),
        )


def searchable(*items: str) -> str:
    """Items as ranking searches them, such as `| react hooks | css |`."""
    return "|" + "".join(f" {' '.join(words(item))} |" for item in items)


def digest_of(session: SourceSession) -> Digest | None:
    """A session's Digest. One read from a file gets that of its stored copy."""
    if session.pk:
        return getattr(session, "digest", None)
    return Digest.objects.filter(
        session__public_id=session.public_id, session__fingerprint=session.fingerprint
    ).first()
