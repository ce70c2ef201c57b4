"""What is worked out at sync, so that no report has to read a session's messages."""

from django.db import models

from explorer.explorations.models.sessions import SourceSession
from explorer.usage.contents import Contents
from explorer.usage.measurement import measure


class UsageRow(models.Model):
    """The sum of one session's calls to one model in one hour, with no call in two rows.

    A sum is null if no call reported that figure.
    """

    session = models.ForeignKey(SourceSession, models.CASCADE, related_name="usage_rows")
    hour = models.IntegerField(db_index=True, help_text="Since 1970, so `hour / 24` is a UTC day.")
    project = models.TextField(blank=True)
    source = models.TextField()
    model = models.TextField(blank=True)
    calls = models.IntegerField()
    unpriced_calls = models.IntegerField()
    prompt = models.BigIntegerField(null=True, help_text="All input.")
    cache_reported = models.BigIntegerField(
        null=True, help_text="Input with a cache report: the hit rate's divisor."
    )
    cached = models.BigIntegerField(null=True)
    cache_write = models.BigIntegerField(null=True)
    output = models.BigIntegerField(null=True)
    reasoning = models.BigIntegerField(null=True)
    cost_usd = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"{self.model} in hour {self.hour}"


class BreakRow(models.Model):
    """A cache break, with the fields of `breaks.Break` that a list of them needs."""

    session = models.ForeignKey(SourceSession, models.CASCADE, related_name="break_rows")
    hour = models.IntegerField()
    project = models.TextField(blank=True)
    source = models.TextField()
    position = models.IntegerField()
    cause = models.TextField()
    at_prompt = models.BooleanField()
    tokens = models.BigIntegerField()
    extra_usd = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Break before entry {self.position}"


class FileRow(models.Model):
    """One of a session's costliest files: its reads and edits, over the calls that carried them."""

    session = models.ForeignKey(SourceSession, models.CASCADE, related_name="file_rows")
    hour = models.IntegerField(help_text="That of the session's last call.")
    project = models.TextField(blank=True)
    source = models.TextField()
    path = models.TextField(help_text="From the project's folder, if it lies in that.")
    carried = models.BigIntegerField()
    cost_usd = models.FloatField(null=True)

    class Meta:
        # It holds all that the ranking reads, in the order in which that groups.
        indexes = [
            models.Index(
                fields=["project", "path", "hour", "source", "carried", "cost_usd"],
                name="file_ranking",
            )
        ]

    def __str__(self) -> str:
        return self.path


class ContentsRow(models.Model):
    """A session's Contents. Deleting the row loses nothing but time."""

    session = models.OneToOneField(SourceSession, models.CASCADE, primary_key=True)
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Contents of session {self.pk}"

    @classmethod
    def contents_of(cls, session: SourceSession) -> Contents:
        if packed := cls.objects.filter(session=session).values_list("packed", flat=True).first():
            return Contents.unpack(bytes(packed))
        entries = list(session.entries())
        return measure(entries, session.calls(), session.attachments(), session.project)
