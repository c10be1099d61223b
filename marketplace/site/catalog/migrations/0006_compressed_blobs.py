import zlib
from typing import Any

from django.db import migrations, models


def decompress(apps: Any, schema_editor: Any) -> None:
    for blob in apps.get_model("catalog", "Blob").objects.exclude(full_size=None).iterator(10):
        blob.stored = zlib.decompress(blob.stored)
        blob.save(update_fields=["stored"])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_release_notes")]

    operations = [
        # The column keeps its name and its rows, so a large site is upgraded at once.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("blob", "content", "stored"),
                migrations.AlterField("blob", "stored", models.BinaryField(db_column="content")),
            ]
        ),
        migrations.AddField("blob", "full_size", models.PositiveIntegerField(null=True)),
        migrations.RunPython(migrations.RunPython.noop, decompress),
    ]
