from typing import Any

from django.db import migrations


def _convert(apps: Any, convert: Any) -> None:
    versions = apps.get_model("catalog", "Version").objects
    for pk in list(versions.filter(package__kind="workflow").values_list("pk", flat=True)):
        stored = versions.values_list("fingerprints", flat=True).get(pk=pk)
        converted = {path: convert(value) for path, value in stored.items()}
        versions.filter(pk=pk).update(fingerprints=converted)


def wrap_hashes(apps: Any, schema_editor: Any) -> None:
    """A hash alone is a fingerprint that compares cautiously. `rebuild` fills in the rest."""
    _convert(apps, lambda text_hash: {"text": text_hash})


def unwrap_hashes(apps: Any, schema_editor: Any) -> None:
    _convert(apps, lambda fingerprint: fingerprint["text"])


def outdate_decks(apps: Any, schema_editor: Any) -> None:
    """The sweep then works out again what each deck's dependencies bring."""
    apps.get_model("catalog", "Dependency").objects.update(outdated=True)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_facts_of_installed_files")]

    operations = [
        migrations.RenameField("version", "text_hashes", "fingerprints"),
        migrations.RunPython(wrap_hashes, unwrap_hashes),
        migrations.RunPython(outdate_decks, migrations.RunPython.noop),
    ]
