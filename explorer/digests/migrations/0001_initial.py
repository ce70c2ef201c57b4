import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("explorations", "0002_search"),
    ]

    operations = [
        migrations.CreateModel(
            name="Digest",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="digest",
                        serialize=False,
                        to="explorations.sourcesession",
                    ),
                ),
                ("fingerprint", models.TextField(help_text="The session's, when it was read.")),
                (
                    "complete",
                    models.BooleanField(default=False, help_text="False after the analysis alone."),
                ),
                ("solution_type", models.TextField(default="other")),
                ("success", models.TextField(default="unclear")),
                ("tag_words", models.TextField(editable=False)),
                ("topic_words", models.TextField(editable=False)),
                ("tool_words", models.TextField(editable=False)),
                ("summary_words", models.TextField(editable=False)),
                ("prompt_words", models.TextField(editable=False)),
                ("summary", models.TextField()),
                ("topics", models.JSONField(default=list)),
                ("tags", models.JSONField(default=list)),
                ("key_learnings", models.JSONField(default=list)),
                ("languages", models.JSONField(default=list)),
                ("tools", models.JSONField(default=list)),
                ("model", models.TextField(help_text="Who wrote it, as provider/model.")),
                ("usage", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "coverage",
                    models.TextField(
                        blank=True, help_text="What the model read; empty for everything."
                    ),
                ),
                ("notes", models.JSONField(default=list)),
                ("metrics", models.JSONField(default=dict)),
                ("first_prompt", models.TextField(blank=True)),
                (
                    "phases",
                    models.JSONField(
                        default=list, help_text="{name, summary, firstBeat, lastBeat}"
                    ),
                ),
                ("facts", models.JSONField(default=list, help_text="{text, beat, supported}")),
                ("files", models.JSONField(default=list)),
            ],
        ),
    ]
