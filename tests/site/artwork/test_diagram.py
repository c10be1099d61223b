"""The diagram that is stored for a package's page."""

from marketplace.site.artwork.models import Artwork


def test_a_page_has_the_same_diagram_before_and_after_it_is_stored(publish, client, visit):
    publish()
    Artwork.objects.all().delete()
    drawn = visit("/w/acme/demo").select_one("svg.dg")
    assert drawn.select("a[href^='/w/acme/demo/1.0.0/files/']")

    client.get("/w/acme/demo/1.0.0/card.png")
    assert Artwork.objects.get().diagram in client.get("/w/acme/demo/1.0.0").text
    assert visit("/w/acme/demo/1.0.0").select_one("svg.dg") == drawn
