from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0007_approval"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="provenance",
            field=models.JSONField(blank=True, null=True),
        ),
    ]
