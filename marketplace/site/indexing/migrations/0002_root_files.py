from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("indexing", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="repository",
            name="root_files",
            field=models.JSONField(default=list),
        ),
    ]
