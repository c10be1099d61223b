from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.check import check_folder
from marketplace.site.catalog.derived import derive_again
from marketplace.site.catalog.models import Version
from tests.builders import workflow_files, write_folder
from tests.deck_builders import deck_files

PATH = ".sandcastle/CHANGELOG.md"
ENTRIES = {
    "1.0.0": "First.",
    "1.1.0": "### Added\n\n- A [step](main.ts)<script>alert(1)</script>",
    "2.0.0": "### Added\n\n- A reviewer",
}
ATOM = "{http://www.w3.org/2005/Atom}"


@pytest.fixture
def history(publish):
    text = ""
    for number, entry in ENTRIES.items():
        text = f"## [{number}] - 2026-03-01\n\n{entry}\n\n{text}"
        publish(version=number, files={PATH: text})
    publish(version="2.0.1", files={PATH: text})


def notes(page):
    return [" ".join(found.text.split()) for found in page.select(".release-notes .prose")]


def test_the_version_list_shows_each_version_s_own_entry_and_reads_no_file(history, visit):
    with CaptureQueriesContext(connection) as queries:
        page = visit("/w/acme/demo/versions")

    assert notes(page) == ["Added A reviewer", "Added A step<script>alert(1)</script>", "First."]
    assert not page.select(".release-notes script, .release-notes [id]")
    link = page.select_one(".release-notes a")
    assert link["href"] == "/w/acme/demo/1.1.0/files/.sandcastle/main.ts"
    assert not any("catalog_blob" in query["sql"] for query in queries)
    assert notes(visit("/w/acme/demo")) == notes(page)


def test_a_blocked_version_s_notes_are_hidden(history, visit):
    Version.objects.filter(number="1.1.0").update(blocked=True)

    assert notes(visit("/w/acme/demo/versions")) == ["Added A reviewer", "First."]


def test_a_comparison_shows_the_entries_that_the_update_brings(history, visit):
    page = visit("/w/acme/demo/compare/1.0.0...2.0.1")

    assert [heading.text for heading in page.select("#Notes h3")] == ["2.0.0", "1.1.0"]
    assert "A reviewer" in page.select_one("#Notes").text
    assert not visit("/w/acme/demo/compare/2.0.0...2.0.1").select("#Notes")


def test_the_feed_carries_each_entry(history, client):
    feed = ElementTree.fromstring(client.get("/feed.atom").content)

    content = {
        entry.findtext(f"{ATOM}title"): entry.findtext(f"{ATOM}content")
        for entry in feed.iter(f"{ATOM}entry")
    }
    assert content["Demo 1.0.0"] == "<p>A small workflow to test with.</p><p>First.</p>\n"
    assert content["Demo 2.0.1"] is None


def test_a_version_from_before_release_notes_gains_them(history):
    Version.objects.update(release_notes_html="")

    derive_again(Version.objects.get(number="1.0.0"))

    assert Version.objects.get(number="1.0.0").release_notes_html == "<p>First.</p>\n"


def test_the_api_names_a_changelog_that_is_not_installed(publish, client):
    publish(files={"CHANGELOG.md": "## 1.0.0\nFirst."})

    reply = client.get("/api/v1/workflows/acme/demo").json()

    assert reply["changelog"]["path"] == "CHANGELOG.md"
    assert [file["path"] for file in reply["files"]] == [".sandcastle/main.ts"]


@pytest.mark.parametrize(
    ("others", "published"),
    [([], "CHANGELOG.md"), (["app.py"], None), ([PATH], PATH), ([PATH, "app.py"], PATH)],
)
def test_an_application_s_changelog_is_not_its_workflow_s(tmp_path, others, published):
    write_folder(tmp_path, workflow_files())
    for path in ("CHANGELOG.md", *others):
        (tmp_path / path).write_text("## 1.0.0\nFirst.")

    package = check_folder(tmp_path)

    assert package.files.keys() - package.installed_paths == {"workflow.json", published} - {None}


@pytest.mark.parametrize("build", [workflow_files, deck_files])
def test_either_kind_publishes_a_changelog_up_to_the_limit(tmp_path, build):
    write_folder(tmp_path, build())
    (tmp_path / "CHANGELOG.md").write_text("## 1.0.0\nFirst.")
    assert "CHANGELOG.md" in check_folder(tmp_path).files

    (tmp_path / "CHANGELOG.md").write_text("\n" * (limits.README_BYTES + 1))
    with pytest.raises(InvalidPackage, match="1 MiB"):
        check_folder(tmp_path)
