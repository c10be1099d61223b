"""What holds for the whole site."""

import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLPattern

from marketplace import resources
from marketplace.site.pages.urls import urlpatterns

PAGES = [
    "/",
    "/browse",
    "/tags",
    "/tags/review",
    "/u/acme",
    "/docs",
    "/docs/manifest",
    "/w/acme/demo",
    "/w/acme/demo/versions",
    "/w/acme/demo/1.0.0/files/workflow.json",
]


def test_every_page_has_a_name():
    assert [url for url in urlpatterns if isinstance(url, URLPattern) and not url.name] == []


def test_no_template_builds_a_path_by_hand():
    by_hand = re.compile(r'(?:href|src|action)="/[^"]*|get_absolute_url }}/[^"]*')
    templates = list(resources.TEMPLATES.rglob("*.html"))
    assert templates
    assert [path for template in templates for path in by_hand.findall(template.read_text())] == []


def test_no_migration_is_missing(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.both_databases
def test_a_page_is_whole_under_a_strict_policy(publish, client, visit, path):
    publish(tags=["review"])
    policy = client.get(path)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy

    page = visit(path)
    assert len(page.select("h1")) == 1
    assert page.find(rel="canonical")
    assert not page.select("[style], style, script:not([src])")


@pytest.mark.parametrize("path", [*PAGES, "/feed.atom", "/sitemap.xml", "/api/v1/search"])
def test_queries_do_not_grow_with_the_catalogue(publish, client, path):
    def queries():
        client.get(path)  # draws the artwork and brings the index up to date
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"{path}?uncached").status_code == 200
        return len(captured)

    publish(version="0.9.0", tags=["review"])  # with one version, nothing is read to compare
    publish(tags=["review"])
    few = queries()
    for n in range(1, 4):
        publish(slug=f"more-{n}", tags=["review"])
        publish(version=f"1.0.{n}", tags=["review"], files={f".sandcastle/{n}.md": "x"})
    assert queries() == few


@pytest.mark.parametrize(
    "path",
    [
        "/browse?q=%00",
        "/browse?q=%ED%A0%80&tag=%00&kind=%ff",
        "/browse?page=-1",
        "/browse?page=" + "9" * 5000,
        "/browse?q=" + "x" * 201,
        "/tags?page=x",
        "/tags/%00",
        "/tags/%20",
        "/u/%00",
        "/w/%00/%ff",
        "/w/acme/demo/1",
        "/w/acme/demo/versions?page=" + "9" * 5000,
        "/w/acme/demo/1.0.0/raw/%00",
        "/w/acme/demo/1.0.0/raw/../../../../etc/passwd",
        "/docs/nothing",
        "/static/%00",
        "/sitemap-99999999999999999999.xml",
        "/api/v1/search?q=%00",
        "/api/v1/workflows/%00/%00/%00",
        "//example.com/",
    ],
    ids=lambda path: path[:40],
)
@pytest.mark.usefixtures("listed_static_files")
@pytest.mark.both_databases
def test_junk_gets_a_clean_answer(publish, client, path):
    publish()
    assert client.get(path).status_code in (200, 400, 404)


def test_an_unknown_host_is_told_which_setting_names_it(db, client):
    response = client.get("/", headers={"Host": "rebound.example.com"})
    assert response.status_code == 400
    assert "SITE_URL" in response.text


def test_the_500_page_needs_no_database():
    # This test has no database, so every query raises.
    client = Client(raise_request_exception=False)
    response = client.get("/browse")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert client.get("/healthz").status_code == 200
