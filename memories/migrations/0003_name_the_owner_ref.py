from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0002_learning_with_a_local_model"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="accessentry",
            name="memories_ac_holder_18fbd9_idx",
        ),
        migrations.RenameField(
            model_name="accessentry",
            old_name="holder",
            new_name="owner_ref",
        ),
        migrations.RenameField(
            model_name="receipt",
            old_name="holder",
            new_name="owner_ref",
        ),
        migrations.RenameField(
            model_name="vault",
            old_name="holder",
            new_name="owner_ref",
        ),
        migrations.AddIndex(
            model_name="accessentry",
            index=models.Index(fields=["owner_ref", "-created_at"], name="memories_ac_owner_r_e9f93a_idx"),
        ),
    ]
