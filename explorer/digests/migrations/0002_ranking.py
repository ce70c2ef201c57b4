from django.db import migrations, models

# The words are already folded and spaced, so the tokenizer has only to split them at spaces.
ADD = """
    INSERT INTO digests_words (rowid, summary_words, prompt_words)
    VALUES (new.session_id, new.summary_words, new.prompt_words);
"""
REMOVE = """
    INSERT INTO digests_words (digests_words, rowid, summary_words, prompt_words)
    VALUES ('delete', old.session_id, old.summary_words, old.prompt_words);
"""
CREATE = (
    """
    CREATE VIRTUAL TABLE digests_words USING fts5(
        summary_words, prompt_words, content='digests_digest', content_rowid='session_id',
        columnsize=0, tokenize="ascii tokenchars '+#|'"
    )
    """,
    "INSERT INTO digests_words (digests_words) VALUES ('rebuild')",
    f"CREATE TRIGGER digests_insert AFTER INSERT ON digests_digest BEGIN {ADD} END",
    f"CREATE TRIGGER digests_update AFTER UPDATE ON digests_digest BEGIN {REMOVE} {ADD} END",
    f"CREATE TRIGGER digests_delete AFTER DELETE ON digests_digest BEGIN {REMOVE} END",
)
DROP = (
    *(f"DROP TRIGGER digests_{event}" for event in ("insert", "update", "delete")),
    "DROP TABLE digests_words",
)
SCANNED = ["session", "success", "solution_type", "tag_words", "topic_words", "tool_words"]


class Migration(migrations.Migration):
    dependencies = [("digests", "0001_initial")]
    operations = [
        migrations.AddIndex("digest", models.Index(fields=SCANNED, name="digest_ranking")),
        migrations.RunSQL(CREATE, DROP),
    ]
