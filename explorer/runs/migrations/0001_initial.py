import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import explorer.runs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Card",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order", models.IntegerField()),
                ("probe_id", models.CharField(max_length=64)),
                ("probe_json", models.JSONField(verbose_name="probe")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("landed", "Landed"),
                            ("skipped", "Skipped"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("superseded", models.BooleanField(default=False)),
                ("result_json", models.JSONField(blank=True, null=True, verbose_name="result")),
                (
                    "replacement",
                    models.JSONField(
                        blank=True,
                        help_text="Spans of the messages it keeps, and those it wrote.",
                        null=True,
                    ),
                ),
                (
                    "evidence",
                    models.JSONField(
                        blank=True, default=dict, help_text="A baseline's payback and fates."
                    ),
                ),
                (
                    "pinned_facts",
                    models.JSONField(blank=True, default=list, help_text="The run's, at the time."),
                ),
                (
                    "aside",
                    models.BooleanField(
                        default=False,
                        help_text="Not one of the turn's own: its cost is among the overheads.",
                    ),
                ),
            ],
            options={
                "verbose_name": "probe result",
                "ordering": ["order", "id"],
            },
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("value", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="ProbeSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                (
                    "probes",
                    models.JSONField(default=list, help_text="`off: true` marks one switched off."),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("token_scale", models.FloatField(default=1.0)),
                ("token_overhead", models.IntegerField(default=0)),
                (
                    "id",
                    models.CharField(
                        default=explorer.runs.models.new_id,
                        editable=False,
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=120)),
                (
                    "renamed",
                    models.BooleanField(
                        default=False, help_text="The title probe leaves it alone."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "updated_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("imported_at", models.DateTimeField(blank=True, null=True)),
                (
                    "origin",
                    models.JSONField(
                        blank=True, default=dict, help_text="kind, label and url of a seed"
                    ),
                ),
                ("answer_model", models.CharField(max_length=500)),
                ("fanout_model", models.CharField(max_length=500)),
                ("system_prompt", models.TextField(blank=True)),
                ("use_tools", models.BooleanField(default=True)),
                ("thinking", models.BooleanField(default=True)),
                ("window", models.IntegerField(blank=True, null=True)),
                ("probe_set", models.CharField(blank=True, max_length=80)),
                ("probes", models.JSONField(default=list)),
                ("schedule", models.CharField(default="auto", max_length=10)),
                ("pinned_positions", models.JSONField(blank=True, default=list)),
                ("pinned_facts", models.JSONField(blank=True, default=list)),
                (
                    "compact_at",
                    models.IntegerField(default=0, help_text="Percent of the window; 0 for never."),
                ),
                ("compact_with", models.CharField(default="ledger", max_length=64)),
                ("turn_count", models.IntegerField(default=0)),
                ("next_position", models.IntegerField(default=1)),
                (
                    "context",
                    models.JSONField(
                        default=list, help_text="Spans of the live messages' positions."
                    ),
                ),
                (
                    "lineage",
                    models.JSONField(
                        default=list, help_text="Spans of the turns that they stand for."
                    ),
                ),
                ("context_tokens", models.IntegerField(default=0)),
                ("cold_ms_per_token", models.FloatField(blank=True, null=True)),
                (
                    "cost_usd",
                    models.FloatField(default=0.0, help_text="Of the calls whose price is known."),
                ),
                ("unpriced_calls", models.IntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Switch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("continue", "continue from a baseline"),
                            ("restore", "restore the full history"),
                            ("undo", "Undo"),
                        ],
                        max_length=10,
                    ),
                ),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "turn_count",
                    models.IntegerField(help_text="How many turns the run had by then."),
                ),
                ("automatic", models.BooleanField(default=False)),
                (
                    "edited",
                    models.BooleanField(default=False, help_text="The user rewrote its summary."),
                ),
                ("position", models.IntegerField()),
                (
                    "written",
                    models.JSONField(default=list, help_text="The baseline's own messages."),
                ),
                ("context_before", models.JSONField(default=list)),
                ("lineage_before", models.JSONField(default=list)),
                ("context", models.JSONField(default=list)),
                ("tokens_before", models.IntegerField(default=0)),
                ("tokens_after", models.IntegerField(default=0)),
                (
                    "card",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="switches",
                        to="runs.card",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.switch",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="switches",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "switches",
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="switch",
            field=models.ForeignKey(
                blank=True,
                help_text="The change of context in force, which Undo takes back.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.switch",
            ),
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_scale", models.FloatField(default=1.0)),
                ("token_overhead", models.IntegerField(default=0)),
                ("index", models.IntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("answering", "Answering"),
                            ("probing", "Probing"),
                            ("complete", "Complete"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="answering",
                        max_length=12,
                    ),
                ),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("question", models.TextField(blank=True, help_text="Empty for a seed.")),
                ("answer", models.TextField(blank=True)),
                (
                    "steps",
                    models.JSONField(default=list, help_text="The messages after the question."),
                ),
                ("error", models.TextField(blank=True)),
                ("error_kind", models.CharField(blank=True, max_length=20)),
                ("notices", models.JSONField(blank=True, default=list)),
                (
                    "position",
                    models.IntegerField(blank=True, help_text="Null unless answered.", null=True),
                ),
                ("length", models.IntegerField(default=0, help_text="How many messages it added.")),
                (
                    "context",
                    models.JSONField(
                        default=list, help_text="The run's, with this turn if answered."
                    ),
                ),
                ("lineage", models.JSONField(default=list)),
                (
                    "with_tools",
                    models.BooleanField(default=False, help_text="In the answer's last request."),
                ),
                ("tokens_before", models.IntegerField(default=0)),
                ("tokens_after", models.IntegerField(default=0)),
                ("latency_ms", models.IntegerField(blank=True, null=True)),
                ("first_token_ms", models.IntegerField(blank=True, null=True)),
                ("usage_json", models.JSONField(blank=True, default=dict, verbose_name="usage")),
                (
                    "overheads",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Calls beside answer and probes: purpose and usage.",
                    ),
                ),
                (
                    "comparison",
                    models.JSONField(
                        blank=True, default=dict, help_text="Its budget, quiz and trial."
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["run_id", "index"],
            },
        ),
        migrations.AddField(
            model_name="card",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="cards", to="runs.turn"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["run", "position"], name="runs_turn_run_id_734001_idx"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(fields=("run", "index"), name="one_turn_an_index"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "answering")),
                fields=("run",),
                name="one_answer_at_a_time",
            ),
        ),
    ]
