"""After an upgrade, the sweep redoes what older code derived and drew."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import marketplace
from marketplace.core.base.files import File
from marketplace.core.drawing import fonts
from marketplace.site.artwork import backlog, store, tasks
from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.comparing import compare
from marketplace.site.catalog.derived import DERIVED_FIELDS, code_version
from marketplace.site.catalog.models import Blob, StoredFile, Version
from marketplace.site.common.revision import Revision

HOOKED = {"disclosures": {"hostHooks": ["make setup"]}}


def sweep_all():
    while backlog.unclaimed(1):
        tasks.sweep()
    assert not Artwork.objects.exclude(drawn_by__in=store.current_marks()).exists()


def everything():
    return (
        list(Version.objects.order_by("pk").values(*DERIVED_FIELDS, "derived_by")),
        list(Artwork.objects.order_by("pk").values()),
    )


def as_if_older(version, like=None):
    """Leave it as older code might: with other fingerprints, and another version's analysis."""
    files = {path: it | {"parts": ["older"]} for path, it in version.fingerprints.items()}
    other = {"analysis": like.analysis, "graph": like.graph} if like else {}
    row = Version.objects.filter(pk=version.pk)
    row.update(derived_by="older", fingerprints=files, readme_html="older", **other)
    Artwork.objects.filter(pk=version.pk).update(drawn_by="older", card=b"older")
    return row.get()


@pytest.mark.both_databases
def test_the_sweep_redoes_what_older_code_made(publish, publish_deck, visit):
    plain = publish(slug="plain")
    hooked = publish(files={".sandcastle/README.md": "Hello *there*"}, **HOOKED)
    deck = publish_deck()
    sweep_all()
    fresh = everything()
    as_if_older(hooked, like=plain), as_if_older(deck)
    assert visit("/w/acme/demo").select_one("#Readme em") is None

    sweep_all()

    assert everything() == fresh
    assert visit("/w/acme/demo").select_one("#Readme em").text == "there"


def test_an_upgrade_that_changes_no_result_keeps_the_caches(publish, publish_deck):
    publish(**HOOKED), publish_deck("@acme/low"), publish_deck(decks={"@acme/low": "^1"})
    sweep_all()
    fresh, revision = everything(), Revision.current()
    Version.objects.update(derived_by="")
    Artwork.objects.update(drawn_by="")

    sweep_all()

    assert (everything(), Revision.current()) == (fresh, revision)


@pytest.mark.parametrize("older", [0, 1])
def test_unchanged_code_shows_no_change_while_the_sweep_is_under_way(publish, older):
    pair = [publish(**HOOKED), publish(version="1.1.0", files={".sandcastle/a.md": "a"}, **HOOKED)]
    expected = compare(*pair)
    pair[older] = as_if_older(pair[older], like=publish(slug="plain"))

    assert compare(*pair) == expected
    assert not expected.may_widen


def test_a_version_that_todays_checks_refuse_is_analysed_and_stays_installable(publish, client):
    version = publish(**HOOKED)
    fresh = Version.objects.values("analysis", "fingerprints").get()
    as_if_older(version, like=publish(slug="plain"))
    refused = File(version.file_set()["workflow.json"].content.replace(b'"MIT"', b"12345"))
    blob = Blob.objects.create(sha256=refused.sha256, stored=refused.content)
    StoredFile.objects.filter(version=version, path="workflow.json").update(blob=blob)

    sweep_all()

    assert Version.objects.values("analysis", "fingerprints").get(pk=version.pk) == fresh
    assert client.get("/api/v1/workflows/acme/demo").json()["version"] == "1.0.0"


def test_only_cards_that_lacked_a_font_are_redrawn_once_one_is_installed(publish, monkeypatch):
    publish(slug="latin")
    lacking = publish(description="No font has this: \ue000")
    sweep_all()
    installed = [*fonts.installed(False), fonts.FILES["mono"]]

    monkeypatch.setattr(fonts, "installed", lambda bold: installed)

    assert backlog.unclaimed(10) == [lacking.pk]
    sweep_all()


def test_the_code_version_follows_the_source(tmp_path):
    source = Path(marketplace.__file__).parent
    shutil.copytree(source, tmp_path / "marketplace")
    (tmp_path / "static").symlink_to(source.parent / "static")
    script = """
import django, pathlib
django.setup()
from marketplace.site.catalog.derived import code_version
print(code_version())
with pathlib.Path("marketplace/core/check.py").open("a") as file:
    file.write("changed = True")
print(code_version.__wrapped__())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    copied, edited = printed.split()
    assert copied == code_version() != edited
