import hashlib
from codecs import BOM_UTF8
from typing import Any

from django.db import migrations, models

Installed = dict[str, tuple[bytes, bool]]  # each file's content, and whether it is executable


def text_hashes(installed: Installed) -> dict[str, str]:
    hashes = {}
    for path, (content, _) in sorted(installed.items()):
        if b"\0" not in content:
            content = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        hashes[path] = hashlib.sha256(content).hexdigest()
    return hashes


def shadcn_obstacle(installed: Installed) -> str:
    if sum(len(content) for content, _ in installed.values()) > 1024 * 1024:
        return "its files come to more than 1 MiB"
    for path, (content, executable) in sorted(installed.items()):
        if executable or not content:
            return f"{path} is {'executable' if content else 'empty'}"
        try:
            content.decode()
        except UnicodeDecodeError:
            return f"{path} is not text"
    return ""


def fill_in(apps: Any, schema_editor: Any) -> None:
    """Holds one version's files at a time."""
    versions = apps.get_model("catalog", "Version").objects
    files = apps.get_model("catalog", "StoredFile").objects
    wanted = files.filter(installed=True, version__package__kind="workflow")
    ids = list(wanted.order_by("version_id").values_list("version_id", flat=True).distinct())
    for version_id in ids:
        rows = files.filter(version_id=version_id, installed=True)
        installed = {
            path: (bytes(content), executable)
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
