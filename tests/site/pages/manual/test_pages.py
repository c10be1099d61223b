from urllib.parse import unquote, urldefrag, urljoin

import jsonschema

from marketplace import resources
from marketplace.site.pages.manual import contents
from tests.builders import manifest
from tests.cli.reference import reference_markdown


def test_every_document_is_in_the_contents():
    written = {path.stem for path in resources.DOCS.glob("*.md")} - {"README"}
    assert written <= {page.name for page in contents()}


def test_every_link_within_the_site_leads_somewhere(visit, client):
    for path in ["/docs", *(page.url for page in contents())]:
        for link in visit(path).select("article a[href^='/'], article a[href^='#']"):
            target, anchor = urldefrag(urljoin(path, link["href"]))
            assert client.get(target, follow=True).status_code == 200, (path, target)
            assert not anchor or visit(target).find(id=unquote(anchor)), (path, anchor)


def test_the_served_schema_checks_a_manifest(db, client):
    validator = jsonschema.Draft202012Validator(client.get("/schema/v1.json").json())
    assert validator.is_valid(manifest())
    assert not validator.is_valid(manifest(slug="No Good"))


def test_the_page_of_commands_is_current():
    written = (resources.DOCS / "cli.md").read_text(encoding="utf-8")
    assert written == reference_markdown() + "\n", "Run `make docs`."
