from django.db import migrations

INDEX = """
    CREATE VIRTUAL TABLE explorations_search USING fts5(
        body, content='', columnsize=0, tokenize='unicode61 remove_diacritics 0'
    )
"""
# The index keeps no copy of the text, so a row leaves it by being told what it held.
PRUNING = """
    CREATE TRIGGER explorations_search_prune AFTER DELETE ON explorations_entryrow BEGIN
        INSERT INTO explorations_search (explorations_search, rowid, body)
        VALUES ('delete', old.id, old.text || ' ' || old.extra || ' ' || old.grams);
    END
"""


class Migration(migrations.Migration):
    dependencies = [("explorations", "0001_sessions")]
    operations = [
        migrations.RunSQL([INDEX], "DROP TABLE explorations_search"),
        migrations.RunSQL([PRUNING], "DROP TRIGGER explorations_search_prune"),
    ]
