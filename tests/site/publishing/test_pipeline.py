from io import StringIO

import pytest
from django.core.management import call_command

from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.models import Blob, Version
from marketplace.site.publishing.pipeline import VersionExists

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("again", ["1.0.0", "1.0.0+b2"])
def test_a_version_is_published_once(publish, again):
    first = publish(files={".sandcastle/a.md": "first"})
    blobs = Blob.objects.count()

    with pytest.raises(VersionExists, match=r"acme/demo@1\.0\.0 is already"):
        publish(version=again, files={".sandcastle/a.md": "second"})

    assert Version.objects.get() == first
    assert first.file_set()[".sandcastle/a.md"].content == b"first"
    assert Blob.objects.count() == blobs


def test_versions_share_the_files_that_did_not_change(publish):
    publish()
    before = Blob.objects.count()
    publish(version="1.0.1")
    assert Blob.objects.count() == before + 1  # the manifest


def test_derived_data_can_be_rebuilt(publish, visit):
    version = publish(files={".sandcastle/README.md": "Hello *there*"})
    Version.objects.update(readme_html="stale")
    Artwork.objects.create(version=version, layout={}, thumbnail="", card=b"")

    call_command("rebuild", stdout=StringIO())

    assert visit("/w/acme/demo").select_one("#Readme em").text == "there"
    assert bytes(Artwork.objects.get().card).startswith(b"\x89PNG")


def test_a_rebuilt_deck_goes_on_following_what_it_pulls_in(publish_deck):
    publish_deck("@acme/low", package={"capabilities": ["exec"]})
    top = publish_deck("@acme/top", decks={"@acme/low": "^1"})
    top.dependencies.all().delete()

    call_command("rebuild", stdout=StringIO())

    assert [str(dependency) for dependency in top.dependencies.all()] == ["@acme/low"]
    assert Version.objects.get(pk=top.pk).runs_on_host
