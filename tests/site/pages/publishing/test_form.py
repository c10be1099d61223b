import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from marketplace.core.base import limits
from marketplace.core.base.archives import pack
from marketplace.site.catalog.models import Package, Version
from marketplace.site.publishing.models import Draft
from tests.builders import workflow_files
from tests.deck_builders import deck_files

FILES = workflow_files({"README.md": "![logo](logo.svg)", "logo.svg": "<svg/>"})


@pytest.fixture
def upload(client, owner):
    client.force_login(owner)

    def upload(content=FILES, name="demo.tar.gz", author="acme", using=client):
        archive = SimpleUploadedFile(name, pack(content) if isinstance(content, dict) else content)
        return using.post("/publish", {"archive": archive, "author": author})

    return upload


def text_of(response, selector):
    return BeautifulSoup(response.content, "html.parser").select_one(selector).text


def test_strangers_are_shown_the_way_in(visit, client):
    page = visit("/publish")
    assert page.select_one("main a.primary")["href"].endswith("?next=/publish")
    assert not page.select("main form")
    assert client.post("/publish").url.endswith("?next=/publish")


def test_an_archive_is_previewed_and_then_published(upload, visit, client):
    url = upload().url
    page = visit(url)
    assert page.h1.text == "Demo"
    assert not Version.objects.exists()
    image = client.get(page.select_one("#Readme img")["src"])
    assert image.content == b"<svg/>"
    assert "sandbox" in image["Content-Security-Policy"]
    assert client.get(page.select_one(".draft img")["src"]).content.startswith(b"\x89PNG")

    assert client.post(url).url == "/w/acme/demo/1.0.0"
    assert Version.objects.get().file_set() == FILES
    assert client.post(url).status_code == 404


def test_a_deck_is_previewed_under_its_own_scope(upload, visit, client):
    url = upload(deck_files("@acme/greet"), author="owner").url
    assert "@acme/greet@1.0.0" in visit(url).select_one(".draft").text
    assert client.post(url).url == "/d/acme/greet/1.0.0"


def test_a_zip_goes_through_the_same_checks(upload, client):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, file in workflow_files({"notes.txt": ""}).items():
            archive.writestr(f"demo/{path}", file.content)
    page = client.get(upload(packed.getvalue(), "Demo.ZIP").url)
    assert "notes.txt · file-not-published" in text_of(page, ".draft .findings")


def test_what_was_previewed_is_published_though_the_branch_moved(client, owner, repository):
    client.force_login(owner)
    commit = repository.commit(FILES)
    url = client.post("/publish", {"repository": repository.url}).url
    repository.commit(workflow_files(description="Changed since."))
    client.post(url)
    version = Version.objects.get()
    assert (version.file_set(), version.source_commit) == (FILES, commit)


def test_refusals_are_explained(upload, publish):
    invalid = upload(workflow_files(version="<b>"))
    assert invalid.status_code == 422
    assert "workflow.json:5" in text_of(invalid, ".findings")
    too_large = upload(bytes(11 * limits.MIB))
    assert too_large.status_code == 413
    assert "10 MiB" in text_of(too_large, ".findings")
    assert upload(author="someone-else").status_code == 422
    publish()
    assert "already published" in text_of(upload(), ".notice.danger")
    assert not Draft.objects.exists()


def test_an_upload_needs_the_csrf_token(upload, owner):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner)
    assert upload(using=strict).status_code == 403


def test_a_draft_is_its_authors_alone(upload, client, co_owner):
    url = upload().url
    client.force_login(co_owner)
    assert client.post(url).status_code == 404
    for visitor in (client, Client()):
        for path in (url, f"{url}/card.png", f"{url}/raw/logo.svg"):
            assert visitor.get(path).status_code in (302, 404)
    assert not Version.objects.exists()


def test_rights_are_checked_again_on_confirming(upload, client, co_owner, acme):
    client.force_login(co_owner)
    url = upload().url
    acme.owners.remove(co_owner)
    assert client.post(url).status_code == 403
    assert not Version.objects.exists()


def test_drafts_are_few_and_end(upload, client):
    urls = [upload().url for _ in range(limits.DRAFTS_PER_ACCOUNT + 1)]
    assert {draft.get_absolute_url() for draft in Draft.objects.all()} == set(urls[1:])
    client.post(urls[1], {"discard": ""})
    assert Draft.objects.count() == limits.DRAFTS_PER_ACCOUNT - 1
    Draft.objects.update(expires_at=timezone.now())
    assert client.post(urls[-1]).status_code == 404
    upload()
    assert (Draft.objects.count(), Version.objects.count()) == (1, 0)


def test_a_drafts_readme_links_lead_to_the_drafts_files(upload, visit, client):
    files = {"README.md": "[notes](.sandcastle/notes.md)", ".sandcastle/notes.md": "Drafted"}
    url = upload(workflow_files(files=files)).url
    link = visit(url).select_one("#Readme a")["href"]
    assert link.startswith(url)
    assert client.get(link).text == "Drafted"


@pytest.mark.parametrize("number", ["0.9.0", "1.1.0", "2.0.0-rc.1"])
@pytest.mark.parametrize("is_deck", [False, True])
def test_the_preview_says_what_the_page_will(upload, visit, client, is_deck, number):
    def files(version):
        return deck_files("@acme/demo", version) if is_deck else workflow_files(version=version)

    def facts(page):
        said = page.select("main > .notice:not(.message), .identity, .with-sandmarket .command")
        copied = [button["data-copy"] for button in page.select(".package-head [data-copy]")]
        return [" ".join(part.text.split()) for part in said], copied

    def compare(version):
        draft = upload(files(version)).url
        preview = facts(visit(draft))
        assert preview == facts(visit(client.post(draft).url))
        return str(preview)

    assert "/acme/demo/1.0.0" in compare("1.0.0")
    Package.objects.update(deprecation="Too old", unlisted=True)
    assert "Too old" in compare(number)
