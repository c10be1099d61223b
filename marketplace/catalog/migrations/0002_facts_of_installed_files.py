from typing import Any

from django.db import migrations, models

from marketplace.exports.suitability import shadcn_obstacle
from marketplace.packages.files import File
from marketplace.workflows.unread import text_hashes


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Holds one version's files at a time."""
    versions = apps.get_model("catalog", "Version").objects
    files = apps.get_model("catalog", "StoredFile").objects
    wanted = files.filter(installed=True, version__package__kind="workflow")
    ids = list(wanted.order_by("version_id").values_list("version_id", flat=True).distinct())
    for version_id in ids:
        rows = files.filter(version_id=version_id, installed=True)
        installed = {
            path: File(bytes(content), executable)
            for path, content, executable in rows.values_list("path", "blob__content", "executable")
        }
        versions.filter(pk=version_id).update(
            text_hashes=text_hashes(installed), shadcn_obstacle=shadcn_obstacle(installed)
        )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]

    operations = [
        migrations.AddField("version", "text_hashes", models.JSONField(default=dict)),
        migrations.AddField("version", "shadcn_obstacle", models.TextField(blank=True)),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
