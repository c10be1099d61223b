import pytest

from marketplace.site.catalog.models import Package
from marketplace.site.common.revision import Revision
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query


@pytest.fixture
def change(db):
    """Change a published version's package, as a roll-up or a moderator would."""

    def change(version, **fields):
        with Revision.advancing() as revision:
            package = Package.objects.get(pk=version.package_id)
            for name, value in fields.items():
                setattr(package, name, value)
            package.refresh_latest(revision)

    return change


@pytest.fixture
def add(publish, change):
    """Publish a workflow whose name and description give no word away."""

    def add(slug, installs=0, readme=None, prompt=None, traits=None, files=None, **overrides):
        texts = {"README.md": readme, ".sandcastle/task.md": prompt}
        files = {path: text for path, text in texts.items() if text} | (files or {})
        files[".sandcastle/notes.json"] = f'"{slug}"'  # so that no two are copies
        manifest = {"name": "Untitled", "description": "Nothing here.", **overrides}
        version = publish(slug=slug, files=files, **manifest)
        if traits:
            version.analysis |= traits
            version.save()
        if installs or traits:
            change(version, installs=installs)
        return version

    return add


@pytest.fixture
def find(db):
    """The slugs that a search gives, in order."""

    def find(text="", **filters):
        ids = search(Query(text, **filters)).ids
        packages = Package.objects.in_bulk(ids)
        return [packages[pk].slug for pk in ids]

    return find
