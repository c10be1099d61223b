"""Loading the bundled examples, for `sandmarket serve --examples`."""

import json
import tomllib
from pathlib import Path

from django.core.management import call_command
from django.db import transaction

from marketplace import resources
from marketplace.core.workflows.layout import MANIFEST
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.common.database import setting_up

AUTHOR = "examples"


def load_examples() -> None:
    """Fill an empty catalogue. In any other, only add new versions to the examples that it has."""
    folders = sorted(resources.EXAMPLES.glob("*/*/"))
    with setting_up():
        if Package.objects.exists():
            folders = [folder for folder in folders if _is_new_version(folder)]
        if folders:
            with transaction.atomic():  # an interrupted start leaves it all for the next
                call_command("import_packages", *folders, author=AUTHOR)


def _is_new_version(folder: Path) -> bool:
    """Reads only the manifest, since checking each package would slow every start."""
    if (folder / MANIFEST).exists():
        kind, number = "workflow", json.loads((folder / MANIFEST).read_bytes())["version"]
    else:
        deck = tomllib.loads((folder / "deck.toml").read_text("utf-8"))
        kind, number = "deck", deck["package"]["version"]
    examples = Package.objects.visible_to(PUBLIC).filter(namespace__name=AUTHOR)
    package = examples.filter(kind=kind, slug=folder.name).first()
    return (
        package is not None
        and not package.versions.numbered(number).exists()
        and not package.versions.filter(publisher__isnull=False).exists()  # an account took it over
    )
