from django.db import migrations, models

from memories.columns import hide_from_statistics


class Migration(migrations.Migration):
    dependencies = [
        ("privacy", "0002_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="cause",
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name="import",
            name="cause_place",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="import",
            name="confined",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="import",
            name="finished_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="masked",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="import",
            name="reasons",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="import",
            name="staged_bytes",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="stored_bytes",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.RunPython(hide_from_statistics, migrations.RunPython.noop),
    ]
