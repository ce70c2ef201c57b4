"""Source Sessions, and the files and folders that they are read from."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from django.db import models
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils import timezone

from compaction.context.json_values import Json, known
from explorer.explorations.models.rows import OverheadRow
from explorer.transcripts.beats import Beat
from explorer.transcripts.calls import CALL_COLUMNS, Call
from explorer.transcripts.overhead import Attachment, Part, Preamble
from explorer.transcripts.transcript import Entry
from explorer.transcripts.umwelten import RUNS
from explorer.usage.sums import Sum

RECENT_DAYS = 30
ORDERS = {"newest": (), "cost": ("-total_cost_usd",), "fullness": ("-fullness",)}


class SessionFolder(models.Model):
    """A folder that the user added with `--sessions-dir`."""

    path = models.TextField(unique=True)

    def __str__(self) -> str:
        return self.path


class SourceFile(models.Model):
    """A file or database as it was when last read, and what in it could not be read."""

    path = models.TextField(unique=True)
    source = models.TextField(blank=True, help_text="Empty if the format is unknown.")
    signature = models.TextField(blank=True, help_text="Sizes and times; empty forces a new read.")
    error = models.TextField(blank=True, help_text="Why the whole file was skipped.")
    skipped = models.JSONField(default=dict, help_text="Skipped records, counted by reason.")

    def __str__(self) -> str:
        return self.path


def in_project(project: str) -> models.Q:
    """Rows whose `project` is this folder or one below it."""
    root = project.rstrip("/\\")
    inside = models.Q(project__in=[project, root or project])
    for separator in "/\\":  # a range, since SQLite's LIKE ignores case and indexes
        after = chr(ord(separator) + 1)
        inside |= models.Q(project__gte=root + separator, project__lt=root + after)
    return inside


class SessionQuerySet(models.QuerySet["SourceSession"]):
    def matching(self, *, days: int | None = None, project: str = "", source: str = "") -> Self:
        """Sessions with messages, sub-agents too. A project takes in the folders below it."""
        sessions = self.filter(entry_count__gt=0)
        if days is not None:
            sessions = sessions.filter(updated_at__gte=timezone.now() - timedelta(days=days))
        if project:
            sessions = sessions.filter(in_project(project))
        return sessions.filter(source=source) if source else sessions

    def sorted_by(self, order: str) -> Self:
        """By a key of `ORDERS`. Those without the figure come last."""
        return self.order_by(*ORDERS[order], "-updated_at", "-id")

    def top_level(self) -> Self:
        """Without the sub-agents, except those whose parent is not in the store."""
        return self.filter(parent=None)


class SessionManager(models.Manager["SourceSession"]):
    def get_queryset(self) -> SessionQuerySet:
        return SessionQuerySet(self.model, using=self._db)

    def matching(
        self, *, days: int | None = None, project: str = "", source: str = ""
    ) -> SessionQuerySet:
        return self.get_queryset().matching(days=days, project=project, source=source)


class SourceSession(models.Model):
    """One conversation of one tool. Its row stays through every sync, so it can be keyed to."""

    public_id = models.TextField(unique=True, help_text="Such as claude-code:<uuid>; may hold '/'.")
    source = models.TextField(help_text="A key of sources.SOURCES.")
    key = models.TextField(help_text="The tool's own name for it.")
    file = models.ForeignKey(
        SourceFile,
        models.SET_NULL,
        null=True,
        related_name="sessions",
        help_text="Null once the tool has deleted the session.",
    )
    path = models.TextField(help_text="Where it was last read.")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="subagents")
    parent_ref = models.TextField(blank=True, help_text="The parent's id, stored or not.")
    forked_from = models.TextField(blank=True, help_text="The id of the session that it copies.")
    title = models.TextField(blank=True)
    project = models.TextField(blank=True, help_text="The working directory.")
    branch = models.TextField(blank=True)
    model = models.TextField(blank=True)
    started_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    entry_count = models.IntegerField(default=0)
    beat_count = models.IntegerField(default=0, help_text="Beat 0 is not counted.")
    abandoned_prompts = models.IntegerField(default=0)
    compactions = models.IntegerField(default=0)
    context_tokens = models.IntegerField(default=0, help_text="An estimate, at the last Beat.")
    tool_calls = models.IntegerField(default=0)
    output_tokens = models.BigIntegerField(null=True)
    shared_output_tokens = models.BigIntegerField(
        null=True, help_text="The part copied from another session: subtract it in any total."
    )
    fingerprint = models.TextField(help_text="Changes exactly when the conversation does.")
    rank = models.IntegerField(default=0)
    revision = models.TextField(blank=True)
    tools = models.JSONField(default=dict, help_text="Calls on the live branch, by tool name.")
    files = models.JSONField(default=list, help_text="Paths that tools touched, most used first.")
    call_count = models.IntegerField(default=0, help_text="Copies of another's are not counted.")
    unpriced_calls = models.IntegerField(default=0, help_text="Those of unknown cost.")
    cost_usd = models.FloatField(null=True, help_text="Of those whose cost is known.")
    total_cost_usd = models.FloatField(null=True, help_text="With its sub-agents'.")
    reported_tokens = models.BigIntegerField(null=True, help_text="The last prompt, as counted.")
    window = models.BigIntegerField(null=True)
    fullness = models.FloatField(null=True, help_text="The last prompt's share of the window.")

    objects = SessionManager()

    class Meta:
        ordering = ["-updated_at", "-id"]
        # Rows are wide, so these hold all that the list's counts and filters read.
        indexes = [
            models.Index(fields=["parent", "updated_at", "entry_count"], name="session_newest"),
            models.Index(
                fields=["project", "source", "updated_at", "parent", "entry_count"],
                name="session_filters",
            ),
            models.Index(
                fields=["parent", "total_cost_usd", "fullness", "updated_at", "entry_count"],
                name="session_sorts",
            ),
        ]
        constraints = [models.UniqueConstraint(fields=["key", "source"], name="session_identity")]

    def __str__(self) -> str:
        return self.public_id

    def get_absolute_url(self) -> str:
        """By row, since an id comes from a file and may hold anything."""
        return reverse("explorations:session", args=[self.pk])

    @property
    def is_archived(self) -> bool:
        """The tool no longer has it, so this is the only copy."""
        return self.file_id is None

    @property
    def skipped(self) -> dict[str, int]:
        """The records of its file that could not be read, counted by reason."""
        return self.file.skipped if self.file else {}

    @property
    def is_run(self) -> bool:
        """Its Beat 0, if it has one, is then its seed."""
        return self.source == RUNS

    @property
    def project_name(self) -> str:
        return Path(self.project.replace("\\", "/")).name

    @property
    def size(self) -> int:
        """The last context as the provider counted it, or else as estimated."""
        return self.reported_tokens or self.context_tokens

    @property
    def cost(self) -> Sum | None:
        """With its sub-agents', once it is stored."""
        usd = self.cost_usd if self.total_cost_usd is None else self.total_cost_usd
        is_unknown = not usd and self.unpriced_calls
        return None if usd is None or is_unknown else Sum(usd, self.unpriced_calls)

    def entries(self, start: int = 0, end: int | None = None) -> Iterator[Entry]:
        """`Transcript.entries[start:end]`, for `beats.context_at` and `beats.context_of`."""
        rows = self.entry_rows.filter(position__gte=start)
        rows = rows if end is None else rows.filter(position__lt=end)
        return (row.entry for row in rows.defer("extra", "grams").iterator())

    def beats(self) -> list[Beat]:
        return [row.beat for row in self.beat_rows.all()]

    def calls(self, *, copies: bool = True) -> list[Call]:
        """`Transcript.calls`. For a total, leave out the copies: another session counts them."""
        stored = OverheadRow.objects.filter(session=self).values_list("preambles", flat=True)
        preambles = {
            place: Preamble(tuple(Part(*part) for part in parts), *marks)
            for place, (parts, *marks) in enumerate(stored.first() or ())
        }
        rows = self.call_rows.all() if copies else self.call_rows.filter(copy_of=None)
        # Django's own reading of a time takes as long as all the rest of a call.
        time = Cast("at", models.TextField())
        columns = rows.values_list("key", "preamble", time, *CALL_COLUMNS[1:])
        return [
            Call._make((key, at and datetime.fromisoformat(f"{at}Z"), *rest, preambles.get(place)))
            for key, place, at, *rest in columns
        ]

    def copied_calls(self) -> set[int]:
        """The places among `calls()` of those that another session counts."""
        return set(self.call_rows.exclude(copy_of=None).values_list("number", flat=True))

    def attachments(self) -> list[Attachment]:
        stored = OverheadRow.objects.filter(session=self).values_list("attachments", flat=True)
        return [Attachment(position, Part(*part)) for position, *part in stored.first() or ()]

    def to_json(self) -> Json:
        return known(
            id=self.public_id,
            source=self.source,
            project=self.project or None,
            title=self.title,
            beatCount=self.beat_count,
            toolCalls=self.tool_calls,
            outputTokens=self.output_tokens,
            sharedOutputTokens=self.shared_output_tokens or None,
            messageCount=self.entry_count,
            contextTokens=self.context_tokens,
            reportedTokens=self.reported_tokens,
            window=self.window,
            calls=self.call_count or None,
            unpricedCalls=self.unpriced_calls or None,
            costUsd=self.cost_usd,
            totalCostUsd=self.total_cost_usd,
            compactions=self.compactions,
            abandonedPrompts=self.abandoned_prompts or None,
            startedAt=self.started_at.isoformat(),
            updatedAt=self.updated_at.isoformat(),
            branch=self.branch or None,
            model=self.model or None,
            parentId=self.parent_ref or None,
            forkedFrom=self.forked_from or None,
            path=self.path,
            archived=(self.pk is not None and self.is_archived) or None,
        )
