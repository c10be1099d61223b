from io import BytesIO
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from PIL import Image

from marketplace.site.catalog.models import Package

SITE = "https://market.example"


@pytest.fixture(autouse=True)
def _site_url(settings):
    settings.SITE_URL = SITE


def texts(response, tag):
    return [
        node.text for node in ElementTree.fromstring(response.content).iterfind(f".//{{*}}{tag}")
    ]


@pytest.mark.parametrize(
    "path", ["/", "/browse", "/tags", "/tags/ci/cd", "/u/acme", "/docs", "/w/acme/demo"]
)
def test_a_link_unfolds_at_once_into_a_card(publish, client, path):
    publish(tags=["ci/cd"])
    slack = {"User-Agent": "Slackbot-LinkExpanding 1.0", "Range": "bytes=0-32768"}
    response = client.get(path, headers=slack)
    assert response.status_code == 200
    head = BeautifulSoup(response.content[:32_768], "html.parser")

    assert head.find(property="og:url")["content"] == SITE + path
    assert head.find(attrs={"name": "twitter:card"})["content"] == "summary_large_image"
    assert "Sandmarket" not in head.find(property="og:title")["content"]
    image_url = head.find(property="og:image")["content"]
    assert image_url.startswith(SITE)

    card = client.get(image_url.removeprefix(SITE), headers={"User-Agent": "Discordbot/2.0"})
    assert len(card.content) < 300_000
    assert Image.open(BytesIO(card.content)).size == (1200, 630)


def test_an_empty_site_has_a_card_too(db, client):
    assert client.get("/cards/home.png").content.startswith(b"\x89PNG")


def test_the_feed_lists_releases_newest_first_as_text(publish, client):
    publish()
    publish(version="1.1.0", description="Uses <b> & co")
    feed = client.get("/feed.atom")
    assert texts(feed, "title")[1:] == ["Demo 1.1.0", "Demo 1.0.0"]
    assert texts(feed, "summary")[0] == "Uses &lt;b&gt; &amp; co"


def test_the_sitemap_lists_packages_and_docs(publish, client):
    day = publish().created_at.date().isoformat()
    assert texts(client.get("/sitemap.xml"), "lastmod") == [day]
    listed = texts(client.get("/sitemap.xml"), "loc")
    assert {f"{SITE}/w/acme/demo", f"{SITE}/docs/manifest"} <= set(listed)
    assert f"Sitemap: {SITE}/sitemap.xml" in client.get("/robots.txt").text


def test_a_large_sitemap_comes_in_parts(publish, client):
    first = publish().package
    Package.objects.create(
        pk=first.pk + 2_000, kind="deck", namespace=first.namespace, handle="@a/b", is_listed=True
    )
    parts = texts(client.get("/sitemap.xml"), "loc")
    listed = [url for part in parts for url in texts(client.get(part.removeprefix(SITE)), "loc")]
    assert len(parts) > 2
    assert listed[-2:] == [f"{SITE}/w/acme/demo", f"{SITE}/d/a/b"]
