"""What a Source Session holds: its entries, Beats and calls."""

from dataclasses import fields
from typing import cast

from django.db import models

from compaction.formats.records import from_record
from explorer.transcripts.beats import Beat
from explorer.transcripts.transcript import Entry, EntryKind


class EntryRow(models.Model):
    """A stored Entry. Take a page by a range of `position`, and a Beat by its `start` and `end`.

    The search index reads `text`, `extra` and `grams`, and a trigger on this table prunes it.
    SQLite drops that trigger if a migration rebuilds the table. A Run's seed leaves all three
    empty, so read a message through `entry`.
    """

    session = models.ForeignKey(
        "SourceSession", models.CASCADE, related_name="entry_rows", db_index=False
    )
    position = models.IntegerField()
    beat = models.IntegerField(help_text="The number of its Beat.")
    checksum = models.BigIntegerField()
    kind = models.TextField(help_text="A transcript.EntryKind.")
    role = models.TextField()
    at = models.DateTimeField(null=True)
    reported_tokens = models.BigIntegerField(null=True)
    details = models.JSONField(null=True, help_text="The rest of the message, and what it kept.")
    text = models.TextField(blank=True)
    extra = models.TextField(blank=True, help_text="Reasoning and tool input, as plain text.")
    grams = models.TextField(blank=True, help_text="Scripts without spaces, spaced out.")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["session", "position"], name="entry_order")]

    def __str__(self) -> str:
        return f"{self.role} at {self.position}"

    @property
    def entry(self) -> Entry:
        details = dict(self.details or {})
        kept = tuple(map(from_record, details.pop("kept", ())))
        message = from_record({"role": self.role, "text": self.text, **details})
        return Entry(message, cast("EntryKind", self.kind), self.at, self.reported_tokens, kept)


class BeatRow(models.Model):
    """A stored Beat, with the fields of `beats.Beat`."""

    session = models.ForeignKey(
        "SourceSession", models.CASCADE, related_name="beat_rows", db_index=False
    )
    number = models.IntegerField()
    start = models.IntegerField()
    end = models.IntegerField()
    at = models.DateTimeField(null=True)
    errors = models.IntegerField()
    compactions = models.IntegerField()
    user_tokens = models.IntegerField()
    assistant_tokens = models.IntegerField()
    tool_tokens = models.IntegerField()
    reported_tokens = models.BigIntegerField(null=True)
    tools = models.JSONField()
    prompt = models.TextField(blank=True)
    outcome = models.TextField(blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="beat_order")]

    def __str__(self) -> str:
        return f"Beat {self.number}"

    @property
    def beat(self) -> Beat:
        return Beat(**{field.name: getattr(self, field.name) for field in fields(Beat)})


class CallRow(models.Model):
    """A stored Call, with the fields of `calls.Call`."""

    session = models.ForeignKey(
        "SourceSession", models.CASCADE, related_name="call_rows", db_index=False
    )
    number = models.IntegerField()
    key = models.TextField(blank=True, help_text="The Call's id.")
    copy_of = models.ForeignKey(
        "SourceSession",
        models.SET_NULL,
        null=True,
        related_name="+",
        db_index=False,
        help_text="The session that counts this call, if it is another.",
    )
    preamble = models.IntegerField(null=True, help_text="Its place among the OverheadRow's.")
    cost_usd = models.FloatField(null=True)
    at = models.DateTimeField(null=True)
    model = models.TextField(blank=True)
    provider = models.TextField(blank=True)
    purpose = models.TextField()
    position = models.IntegerField()
    fresh_input = models.BigIntegerField(null=True)
    cache_read = models.BigIntegerField(null=True)
    cache_write_5m = models.BigIntegerField(null=True)
    cache_write_1h = models.BigIntegerField(null=True)
    output = models.BigIntegerField(null=True)
    reasoning = models.BigIntegerField(null=True)
    recorded_cost = models.FloatField(null=True)
    window = models.BigIntegerField(null=True)
    after_rewind = models.BooleanField()

    class Meta:
        ordering = ["number"]
        indexes = [
            models.Index(fields=["key", "session"], name="call_holders"),
            models.Index(
                fields=["copy_of"], condition=models.Q(copy_of__isnull=False), name="call_copies"
            ),
        ]
        constraints = [models.UniqueConstraint(fields=["session", "number"], name="call_order")]

    def __str__(self) -> str:
        return f"Call {self.number}"


class OverheadRow(models.Model):
    """A session's Preambles and Attachments, each as a list of its fields."""

    session = models.OneToOneField("SourceSession", models.CASCADE, primary_key=True)
    preambles = models.JSONField()
    attachments = models.JSONField()

    def __str__(self) -> str:
        return f"Overhead of session {self.pk}"
