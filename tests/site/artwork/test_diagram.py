"""The diagram and the facts that are stored for a package's page."""

from itertools import combinations

import pytest

from marketplace import resources
from marketplace.core.check import check_folder
from marketplace.site.accounts.models import Namespace
from marketplace.site.artwork.models import Artwork
from marketplace.site.artwork.store import read_facts
from marketplace.site.catalog.runs import facts_of
from marketplace.site.publishing import pipeline

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("example", ["best-of-three", "ci-doctor"])
def test_a_page_is_the_same_before_and_after_its_parts_are_stored(db, client, example):
    checked = check_folder(resources.EXAMPLES / "workflows" / example)
    version = pipeline.publish(checked, Namespace.objects.create(name="acme"))
    page = version.get_absolute_url()
    undrawn = client.get(page).text

    client.get(version.card_url)
    artwork = Artwork.objects.get()
    assert f'href="{page}/files/' in artwork.diagram
    assert artwork.diagram in undrawn
    assert read_facts(artwork.facts) == facts_of(version, checked.files)
    assert client.get(page).text == undrawn


def test_facts_that_are_damaged_or_by_other_code_are_not_shown(publish, client):
    version = publish(disclosures={"hostHooks": ["make setup"]})
    client.get(version.card_url)
    right, stored = client.get("/w/acme/demo").text, Artwork.objects.get().facts
    other = stored.replace("make setup", "make other")

    Artwork.objects.update(facts=other)
    assert "make other" in client.get("/w/acme/demo").text
    for change in ({"facts": other[:-9]}, {"facts": other, "drawn_by": "older"}):
        Artwork.objects.update(**change)
        assert client.get("/w/acme/demo").text == right


def test_a_large_diagram_is_plain_and_its_page_uncached_until_it_is_drawn(publish, client):
    ids = [f"step{n}" for n in range(12)]
    nodes = [{"id": it, "role": None, "label": it, "kind": "script"} for it in ids]
    edges = [{"from": a, "to": b} for a, b in combinations(ids, 2)]
    version = publish(topology={"nodes": nodes, "edges": edges})

    plain = client.get("/w/acme/demo")
    assert "step11</text>" in plain.text
    assert "ETag" not in plain

    client.get(version.card_url)
    drawn = client.get("/w/acme/demo")
    assert Artwork.objects.get().diagram in drawn.text
    assert drawn.text != plain.text
    assert "ETag" in drawn
