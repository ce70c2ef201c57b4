from django.db import migrations, models

# A session whose file is gone is never read again, so its Beats are all that tell its size.
LAST_SIZES = """
    UPDATE explorations_sourcesession SET reported_tokens = (
        SELECT reported_tokens FROM explorations_beatrow
        WHERE session_id = explorations_sourcesession.id AND reported_tokens > 0
        ORDER BY number DESC LIMIT 1
    )
"""


def _id() -> tuple[str, "models.BigAutoField[int, int]"]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    dependencies = [("explorations", "0002_search")]

    # Sessions change first: Django rebuilds every related model for each operation.
    operations = [
        migrations.RemoveField(model_name="sourcesession", name="lineage"),
        migrations.RemoveField(model_name="sourcesession", name="reply_tokens"),
        migrations.AddField(
            model_name="sourcesession",
            name="call_count",
            field=models.IntegerField(default=0, help_text="Copies of another's are not counted."),
        ),
        migrations.AddField(
            model_name="sourcesession",
            name="cost_usd",
            field=models.FloatField(help_text="Of those whose cost is known.", null=True),
        ),
        migrations.AddField(
            model_name="sourcesession",
            name="fullness",
            field=models.FloatField(help_text="The last prompt's share of the window.", null=True),
        ),
        migrations.AddField(
            model_name="sourcesession",
            name="reported_tokens",
            field=models.BigIntegerField(help_text="The last prompt, as counted.", null=True),
        ),
        migrations.AddField(
            model_name="sourcesession",
            name="total_cost_usd",
            field=models.FloatField(help_text="With its sub-agents'.", null=True),
        ),
        migrations.AddField(
            model_name="sourcesession",
            name="unpriced_calls",
            field=models.IntegerField(default=0, help_text="Those of unknown cost."),
        ),
        migrations.AddField(
            model_name="sourcesession", name="window", field=models.BigIntegerField(null=True)
        ),
        migrations.AddIndex(
            model_name="sourcesession",
            index=models.Index(
                fields=["parent", "total_cost_usd", "fullness", "updated_at", "entry_count"],
                name="session_sorts",
            ),
        ),
        migrations.RunSQL([LAST_SIZES], migrations.RunSQL.noop),
        migrations.CreateModel(
            name="CallRow",
            fields=[
                _id(),
                ("number", models.IntegerField()),
                ("key", models.TextField(blank=True, help_text="The Call's id.")),
                (
                    "preamble",
                    models.IntegerField(help_text="Its place among the OverheadRow's.", null=True),
                ),
                ("cost_usd", models.FloatField(null=True)),
                ("at", models.DateTimeField(null=True)),
                ("model", models.TextField(blank=True)),
                ("provider", models.TextField(blank=True)),
                ("purpose", models.TextField()),
                ("position", models.IntegerField()),
                ("fresh_input", models.BigIntegerField(null=True)),
                ("cache_read", models.BigIntegerField(null=True)),
                ("cache_write_5m", models.BigIntegerField(null=True)),
                ("cache_write_1h", models.BigIntegerField(null=True)),
                ("output", models.BigIntegerField(null=True)),
                ("reasoning", models.BigIntegerField(null=True)),
                ("recorded_cost", models.FloatField(null=True)),
                ("window", models.BigIntegerField(null=True)),
                ("after_rewind", models.BooleanField()),
                (
                    "copy_of",
                    models.ForeignKey(
                        db_index=False,
                        help_text="The session that counts this call, if it is another.",
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="explorations.sourcesession",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.CASCADE,
                        related_name="call_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "indexes": [
                    models.Index(fields=["key", "session"], name="call_holders"),
                    models.Index(
                        condition=models.Q(("copy_of__isnull", False)),
                        fields=["copy_of"],
                        name="call_copies",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("session", "number"), name="call_order")
                ],
            },
        ),
        migrations.CreateModel(
            name="OverheadRow",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="explorations.sourcesession",
                    ),
                ),
                ("preambles", models.JSONField()),
                ("attachments", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="UsageRow",
            fields=[
                _id(),
                (
                    "hour",
                    models.IntegerField(
                        db_index=True, help_text="Since 1970, so `hour / 24` is a UTC day."
                    ),
                ),
                ("project", models.TextField(blank=True)),
                ("source", models.TextField()),
                ("model", models.TextField(blank=True)),
                ("calls", models.IntegerField()),
                ("unpriced_calls", models.IntegerField()),
                ("prompt", models.BigIntegerField(help_text="All input.", null=True)),
                (
                    "cache_reported",
                    models.BigIntegerField(
                        help_text="Input with a cache report: the hit rate's divisor.", null=True
                    ),
                ),
                ("cached", models.BigIntegerField(null=True)),
                ("cache_write", models.BigIntegerField(null=True)),
                ("output", models.BigIntegerField(null=True)),
                ("reasoning", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=models.CASCADE,
                        related_name="usage_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ContentsRow",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="explorations.sourcesession",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="BreakRow",
            fields=[
                _id(),
                ("hour", models.IntegerField()),
                ("project", models.TextField(blank=True)),
                ("source", models.TextField()),
                ("position", models.IntegerField()),
                ("cause", models.TextField()),
                ("at_prompt", models.BooleanField()),
                ("tokens", models.BigIntegerField()),
                ("extra_usd", models.FloatField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=models.CASCADE,
                        related_name="break_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FileRow",
            fields=[
                _id(),
                ("hour", models.IntegerField(help_text="That of the session's last call.")),
                ("project", models.TextField(blank=True)),
                ("source", models.TextField()),
                (
                    "path",
                    models.TextField(help_text="From the project's folder, if it lies in that."),
                ),
                ("carried", models.BigIntegerField()),
                ("cost_usd", models.FloatField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=models.CASCADE,
                        related_name="file_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["project", "path", "hour", "source", "carried", "cost_usd"],
                        name="file_ranking",
                    )
                ]
            },
        ),
    ]
