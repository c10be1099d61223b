import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0008_provenance"),
        ("indexing", "0002_root_files"),
        ("moderation", "0004_what_a_report_blocks"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="repository",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="indexing.repository",
            ),
        ),
        migrations.AlterField(
            model_name="report",
            name="version",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="catalog.version",
            ),
        ),
    ]
