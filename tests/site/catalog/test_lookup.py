"""The plain SQL and the short cuts that stand in for the ORM and for `reverse`."""

from django.urls import reverse

from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Version


def typed_values(row):
    values = (getattr(row, field.attname) for field in row._meta.concrete_fields)
    return [(type(value), value) for value in values]


def test_a_lookup_gives_the_values_that_the_orm_does(publish):
    publish()
    Version.objects.update(provenance={"run": "1"})
    found, stored = find_version("workflow", "acme", "demo"), Version.objects.get()
    assert typed_values(found) == typed_values(stored)
    assert typed_values(found.package) == typed_values(stored.package)


def test_a_versions_paths_are_those_of_the_named_urls(publish, publish_deck):
    for version in (publish(version="1.0.0-rc.1"), publish_deck("@acme/author")):
        names = [version.package.kind, "acme", version.package.slug, version.number]
        for name, *rest in (["version"], ["markdown"], ["raw_file", "a b/é?.md"]):
            assert version.url(name, *rest) == reverse(name, args=names + rest)
