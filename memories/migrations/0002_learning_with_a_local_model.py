import django.contrib.postgres.fields
from django.db import migrations, models

from memories.columns import hide_from_statistics


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="message",
            name="messages_to_audit",
        ),
        migrations.RemoveField(
            model_name="message",
            name="to_audit",
        ),
        migrations.AddField(
            model_name="memory",
            name="refused_by",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="message",
            name="expired",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.PositiveIntegerField(), blank=True, default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="refused_by",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="message",
            name="to_name",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("index", "Indexing"),
                    ("embed", "Embedding"),
                    ("name", "Finding names"),
                    ("learn", "Learning"),
                    ("relearn", "Learning again"),
                    ("reconcile", "Comparing with what is known"),
                    ("summarise", "Summarising"),
                    ("journal", "Writing the journal"),
                    ("distil", "Distilling the journal"),
                    ("audit", "Checking for contradictions"),
                    ("rescan", "Applying redaction"),
                    ("import", "Importing"),
                    ("expire", "Applying retention"),
                    ("purge", "Erasing"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("to_name", True)), fields=["vault"], name="messages_to_name"
            ),
        ),
        migrations.RunPython(hide_from_statistics, migrations.RunPython.noop),
    ]
