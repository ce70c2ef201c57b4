import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="SessionFolder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="SourceFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(unique=True)),
                (
                    "source",
                    models.TextField(blank=True, help_text="Empty if the format is unknown."),
                ),
                (
                    "signature",
                    models.TextField(
                        blank=True, help_text="Sizes and times; empty forces a new read."
                    ),
                ),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why the whole file was skipped."),
                ),
                (
                    "skipped",
                    models.JSONField(default=dict, help_text="Skipped records, counted by reason."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceSession",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "public_id",
                    models.TextField(
                        help_text="Such as claude-code:<uuid>; may hold '/'.", unique=True
                    ),
                ),
                ("source", models.TextField(help_text="A key of sources.SOURCES.")),
                ("key", models.TextField(help_text="The tool's own name for it.")),
                ("path", models.TextField(help_text="Where it was last read.")),
                (
                    "parent_ref",
                    models.TextField(blank=True, help_text="The parent's id, stored or not."),
                ),
                (
                    "forked_from",
                    models.TextField(blank=True, help_text="The id of the session that it copies."),
                ),
                ("title", models.TextField(blank=True)),
                (
                    "project",
                    models.TextField(blank=True, help_text="The working directory."),
                ),
                ("branch", models.TextField(blank=True)),
                ("model", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("entry_count", models.IntegerField(default=0)),
                ("beat_count", models.IntegerField(default=0, help_text="Beat 0 is not counted.")),
                ("abandoned_prompts", models.IntegerField(default=0)),
                ("compactions", models.IntegerField(default=0)),
                (
                    "context_tokens",
                    models.IntegerField(default=0, help_text="An estimate, at the last Beat."),
                ),
                ("tool_calls", models.IntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(null=True)),
                (
                    "shared_output_tokens",
                    models.BigIntegerField(
                        help_text="The part copied from another session: subtract it in any total.",
                        null=True,
                    ),
                ),
                (
                    "fingerprint",
                    models.TextField(help_text="Changes exactly when the conversation does."),
                ),
                (
                    "lineage",
                    models.TextField(blank=True, db_index=True, help_text="Its first reply's id."),
                ),
                ("rank", models.IntegerField(default=0)),
                ("revision", models.TextField(blank=True)),
                (
                    "tools",
                    models.JSONField(
                        default=dict, help_text="Calls on the live branch, by tool name."
                    ),
                ),
                (
                    "files",
                    models.JSONField(
                        default=list, help_text="Paths that tools touched, most used first."
                    ),
                ),
                ("reply_tokens", models.JSONField(default=dict)),
                (
                    "file",
                    models.ForeignKey(
                        help_text="Null once the tool has deleted the session.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="sessions",
                        to="explorations.sourcefile",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="subagents",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
            options={
                "ordering": ["-updated_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="EntryRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                ("beat", models.IntegerField(help_text="The number of its Beat.")),
                ("checksum", models.BigIntegerField()),
                ("kind", models.TextField(help_text="A transcript.EntryKind.")),
                ("role", models.TextField()),
                ("at", models.DateTimeField(null=True)),
                ("reported_tokens", models.BigIntegerField(null=True)),
                (
                    "details",
                    models.JSONField(
                        help_text="The rest of the message, and what it kept.", null=True
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "extra",
                    models.TextField(
                        blank=True, help_text="Reasoning and tool input, as plain text."
                    ),
                ),
                (
                    "grams",
                    models.TextField(blank=True, help_text="Scripts without spaces, spaced out."),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entry_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="BeatRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("start", models.IntegerField()),
                ("end", models.IntegerField()),
                ("at", models.DateTimeField(null=True)),
                ("errors", models.IntegerField()),
                ("compactions", models.IntegerField()),
                ("user_tokens", models.IntegerField()),
                ("assistant_tokens", models.IntegerField()),
                ("tool_tokens", models.IntegerField()),
                ("reported_tokens", models.BigIntegerField(null=True)),
                ("tools", models.JSONField()),
                ("prompt", models.TextField(blank=True)),
                ("outcome", models.TextField(blank=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="beat_rows",
                        to="explorations.sourcesession",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.AddIndex(
            model_name="sourcesession",
            index=models.Index(
                fields=["parent", "updated_at", "entry_count"], name="session_newest"
            ),
        ),
        migrations.AddIndex(
            model_name="sourcesession",
            index=models.Index(
                fields=["project", "source", "updated_at", "parent", "entry_count"],
                name="session_filters",
            ),
        ),
        migrations.AddConstraint(
            model_name="sourcesession",
            constraint=models.UniqueConstraint(fields=("key", "source"), name="session_identity"),
        ),
        migrations.AddConstraint(
            model_name="entryrow",
            constraint=models.UniqueConstraint(fields=("session", "position"), name="entry_order"),
        ),
        migrations.AddConstraint(
            model_name="beatrow",
            constraint=models.UniqueConstraint(fields=("session", "number"), name="beat_order"),
        ),
    ]
