from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [
                # A search reads every vector of a vault, so none may be moved out of its row.
                "ALTER TABLE memories_passage SET (toast_tuple_target = 8160)",
                # Stale statistics from when one vault filled the table would make a search read all vaults.
                "ALTER TABLE memories_passage ALTER vault_id SET STATISTICS 0, ALTER space_id SET STATISTICS 0",
            ],
            migrations.RunSQL.noop,
        )
    ]
