"""The store.

Every message of a run has a position: 0 is the system prompt, and each answered Turn and each
Switch appends its own. A context is a list of positions, kept as spans, so history is only ever
added to and no row repeats it.
"""

import uuid
from dataclasses import replace
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from compaction.context.messages import Message, user
from compaction.context.model import ModelRef
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from compaction.formats.records import from_record
from explorer.common.scores import Scores
from explorer.runs import spans
from fanout import Probe, ProbeResult

TITLE_LENGTH = 120


def new_id() -> str:
    return str(uuid.uuid4())


class Calibrated(models.Model):
    """How the backend counted tokens when this row was last written."""

    token_scale = models.FloatField(default=1.0)
    token_overhead = models.IntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def sizer(self) -> Sizer:
        return Sizer(self.token_scale, self.token_overhead)

    def calibrate(self, sizer: Sizer) -> None:
        self.token_scale, self.token_overhead = sizer.scale, sizer.overhead


class RunQuerySet(models.QuerySet["Run"]):
    def listed(self) -> "RunQuerySet":
        """A run that never got a question is not listed or exported."""
        return self.filter(turn_count__gt=0).order_by("-updated_at")


class Run(Calibrated):
    id = models.CharField(primary_key=True, max_length=64, default=new_id, editable=False)
    title = models.CharField(max_length=TITLE_LENGTH, blank=True)
    renamed = models.BooleanField(default=False, help_text="The title probe leaves it alone.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now, db_index=True)
    imported_at = models.DateTimeField(null=True, blank=True)
    origin = models.JSONField(default=dict, blank=True, help_text="kind, label and url of a seed")

    answer_model = models.CharField(max_length=500)
    fanout_model = models.CharField(max_length=500)
    system_prompt = models.TextField(blank=True)
    use_tools = models.BooleanField(default=True)
    thinking = models.BooleanField(default=True)
    window = models.IntegerField(null=True, blank=True)

    probe_set = models.CharField(max_length=80, blank=True)
    probes = models.JSONField(default=list)
    schedule = models.CharField(max_length=10, default="auto")
    pinned_positions = models.JSONField(default=list, blank=True)
    pinned_facts = models.JSONField(default=list, blank=True)
    compact_at = models.IntegerField(default=0, help_text="Percent of the window; 0 for never.")
    compact_with = models.CharField(max_length=64, default="ledger")

    turn_count = models.IntegerField(default=0)
    next_position = models.IntegerField(default=1)
    context = models.JSONField(default=list, help_text="Spans of the live messages' positions.")
    lineage = models.JSONField(default=list, help_text="Spans of the turns that they stand for.")
    switch = models.ForeignKey(
        "Switch", models.SET_NULL, null=True, blank=True, related_name="+",
        help_text="The change of context in force, which Undo takes back.",
    )  # fmt: skip
    context_tokens = models.IntegerField(default=0)
    cold_ms_per_token = models.FloatField(null=True, blank=True)
    cost_usd = models.FloatField(default=0.0, help_text="Of the calls whose price is known.")
    unpriced_calls = models.IntegerField(default=0)

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title or "New run"

    def get_absolute_url(self) -> str:
        return reverse("runs:run", args=[self.id])

    @property
    def answer_ref(self) -> ModelRef:
        return ModelRef.parse(self.answer_model)

    @property
    def fanout_ref(self) -> ModelRef:
        return ModelRef.parse(self.fanout_model)

    @property
    def message_count(self) -> int:
        return sum(end - start for start, end in self.context)

    @property
    def version(self) -> str:
        """Changes whenever anything that a page shows does."""
        return f"{self.updated_at.timestamp():.6f}"

    @property
    def context_version(self) -> str:
        """Changes with each question and each switch, but not as cards land."""
        return f"{self.turn_count}.{self.switch_id or 0}"

    def charge(self, usage: Usage) -> None:
        if usage.cost_usd is None:
            self.unpriced_calls += 1
        else:
            self.cost_usd += usage.cost_usd

    def touch(self) -> None:
        """Mark a change in its turns as a new version."""
        self.commit("updated_at")

    def commit(self, *fields: str) -> None:
        """Save as a new version: the named fields, or all."""
        self.updated_at = timezone.now()
        self.save(update_fields=[*fields, "updated_at"] if fields else None)


class Turn(Calibrated):
    class Status(models.TextChoices):
        ANSWERING = "answering"
        PROBING = "probing"
        COMPLETE = "complete"
        FAILED = "failed"
        STOPPED = "stopped"
        INTERRUPTED = "interrupted"

    run = models.ForeignKey(Run, models.CASCADE, related_name="turns")
    index = models.IntegerField()
    status = models.CharField(max_length=12, choices=Status, default=Status.ANSWERING)
    asked_at = models.DateTimeField(default=timezone.now)
    question = models.TextField(blank=True, help_text="Empty for a seed.")
    answer = models.TextField(blank=True)
    steps = models.JSONField(default=list, help_text="The messages after the question.")
    error = models.TextField(blank=True)
    error_kind = models.CharField(max_length=20, blank=True)
    notices = models.JSONField(default=list, blank=True)

    position = models.IntegerField(null=True, blank=True, help_text="Null unless answered.")
    length = models.IntegerField(default=0, help_text="How many messages it added.")
    context = models.JSONField(default=list, help_text="The run's, with this turn if answered.")
    lineage = models.JSONField(default=list)
    with_tools = models.BooleanField(default=False, help_text="In the answer's last request.")

    tokens_before = models.IntegerField(default=0)
    tokens_after = models.IntegerField(default=0)
    latency_ms = models.IntegerField(null=True, blank=True)
    first_token_ms = models.IntegerField(null=True, blank=True)
    usage_json = models.JSONField("usage", default=dict, blank=True)
    overheads = models.JSONField(
        default=list, blank=True, help_text="Calls beside answer and probes: purpose and usage."
    )
    comparison = models.JSONField(default=dict, blank=True, help_text="Its budget, quiz and trial.")

    class Meta:
        ordering = ["run_id", "index"]
        constraints = [
            models.UniqueConstraint(fields=["run", "index"], name="one_turn_an_index"),
            models.UniqueConstraint(
                fields=["run"], condition=models.Q(status="answering"), name="one_answer_at_a_time"
            ),
        ]
        indexes = [models.Index(fields=["run", "position"])]

    def __str__(self) -> str:
        return f"Turn {self.index + 1}"

    def get_absolute_url(self) -> str:
        return f"{reverse('runs:run', args=[self.run_id])}?turn={self.index}#turn-{self.index}"

    @property
    def is_seed(self) -> bool:
        return not self.question

    @property
    def answered(self) -> bool:
        return self.position is not None

    @property
    def positions(self) -> range:
        start = self.position or 0
        return range(start, start + self.length)

    @property
    def messages(self) -> list[Message]:
        steps = [from_record(record) for record in self.steps]
        return steps if self.is_seed else [user(self.question), *steps]

    @property
    def usage(self) -> Usage:
        return Usage.from_json(self.usage_json)

    def current_cards(self) -> list["Card"]:
        return [card for card in self.cards.all() if not card.superseded and not card.aside]


class Card(models.Model):
    """One probe on one turn. Running it again adds a card that supersedes this one."""

    class Status(models.TextChoices):
        PENDING = "pending"
        LANDED = "landed"
        SKIPPED = "skipped"

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="cards")
    order = models.IntegerField()
    probe_id = models.CharField(max_length=64)
    probe_json = models.JSONField("probe")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    superseded = models.BooleanField(default=False)
    result_json = models.JSONField("result", null=True, blank=True)
    replacement = models.JSONField(
        null=True, blank=True, help_text="Spans of the messages it keeps, and those it wrote."
    )
    evidence = models.JSONField(
        default=dict, blank=True, help_text="A baseline's payback and fates."
    )
    pinned_facts = models.JSONField(default=list, blank=True, help_text="The run's, at the time.")
    aside = models.BooleanField(
        default=False, help_text="Not one of the turn's own: its cost is among the overheads."
    )

    class Meta:
        verbose_name = "probe result"
        ordering = ["order", "id"]

    def __str__(self) -> str:
        return str(self.probe_json["label"])

    @property
    def ref(self) -> str:
        """Names this very card in an address. Its probe's id alone names the one that stands."""
        return f"{self.probe_id}@{self.pk}"

    @property
    def error(self) -> str:
        return str((self.result_json or {}).get("error") or "")

    @property
    def succeeded(self) -> bool:
        return bool(self.result_json) and not self.error

    @property
    def later_error(self) -> str:
        """Why the newest attempt to replace this card failed, if it did."""
        later = [c for c in self.turn.cards.all() if c.probe_id == self.probe_id and c.pk > self.pk]
        return later[-1].error if later and later[-1].probe_json == self.probe_json else ""

    @cached_property
    def probe(self) -> Probe:
        return Probe.from_json(self.probe_json)

    @property
    def pinned_probe(self) -> Probe:
        """The probe as it is run: with the facts that the run had pinned."""
        facts = (*self.probe.options.pinned_facts, *self.pinned_facts)
        return replace(self.probe, options=replace(self.probe.options, pinned_facts=facts))

    @property
    def pins_since(self) -> int:
        """How many pins this baseline was made without."""
        run, lost = self.turn.run, self.evidence.get("fates", {}).values()
        messages = sum(spans.contains(at, p) for at in lost for p in run.pinned_positions)
        return messages + len(set(run.pinned_facts) - set(self.pinned_facts))

    @property
    def result(self) -> ProbeResult | None:
        return ProbeResult.from_json(self.result_json) if self.result_json else None

    @property
    def scores(self) -> Scores:
        stored = self.result_json or {}
        return Scores.stored(stored.get("scorecard"), stored.get("literalsKept"))


class Switch(models.Model):
    """A recorded change of which messages are live."""

    class Kind(models.TextChoices):
        CONTINUE = "continue", "continue from a baseline"
        RESTORE = "restore", "restore the full history"
        UNDO = "undo"

    run = models.ForeignKey(Run, models.CASCADE, related_name="switches")
    kind = models.CharField(max_length=10, choices=Kind)
    made_at = models.DateTimeField(default=timezone.now)
    turn_count = models.IntegerField(help_text="How many turns the run had by then.")
    card = models.ForeignKey(Card, models.CASCADE, null=True, blank=True, related_name="switches")
    automatic = models.BooleanField(default=False)
    edited = models.BooleanField(default=False, help_text="The user rewrote its summary.")
    previous = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")

    position = models.IntegerField()
    written = models.JSONField(default=list, help_text="The baseline's own messages.")
    context_before = models.JSONField(default=list)
    lineage_before = models.JSONField(default=list)
    context = models.JSONField(default=list)
    tokens_before = models.IntegerField(default=0)
    tokens_after = models.IntegerField(default=0)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "switches"

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def messages(self) -> list[Message]:
        return [from_record(record) for record in self.written]


class Preference(models.Model):
    """What the user last chose."""

    key = models.CharField(primary_key=True, max_length=40)
    value = models.JSONField()

    def __str__(self) -> str:
        return self.key


class ProbeSet(models.Model):
    name = models.CharField(max_length=80, unique=True)
    probes = models.JSONField(default=list, help_text="`off: true` marks one switched off.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
