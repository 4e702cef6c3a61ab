from django.db import migrations

from memories.columns import hide_from_statistics

APPEND_ONLY = """
    CREATE FUNCTION memoryhub_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION 'the audit log is append-only';
    END $$;
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON memories_accessentry
        FOR EACH STATEMENT EXECUTE FUNCTION memoryhub_refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [("privacy", "0001_initial")]

    operations = [
        migrations.RunSQL(APPEND_ONLY, "DROP FUNCTION memoryhub_refuse_change CASCADE"),
        # Counted on every API request and worthless after a crash, so it need not wait for the disk.
        migrations.RunSQL(
            "ALTER TABLE privacy_throttle SET UNLOGGED", "ALTER TABLE privacy_throttle SET LOGGED"
        ),
        migrations.RunSQL(
            [
                # A search reads every vector of a vault, so none may be moved out of its row.
                "ALTER TABLE memories_passage SET (toast_tuple_target = 8160)",
                # Statistics from when one vault filled the table would make a search read every vault.
                "ALTER TABLE memories_passage ALTER vault_id SET STATISTICS 0",
            ],
            migrations.RunSQL.noop,
        ),
        migrations.RunPython(hide_from_statistics, migrations.RunPython.noop),
    ]
