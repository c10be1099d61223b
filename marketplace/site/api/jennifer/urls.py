from django.urls import include, path, re_path

from marketplace.core.decks.protocol import BASE_PATH
from marketplace.site.api.jennifer import listings, reads, writes
from marketplace.site.common import converters  # noqa: F401 (registers them)

endpoints = [
    path("deck", reads.deck),
    path("resolve", reads.resolve),
    path("resolve-graph", reads.resolve_graph),
    path("health", reads.health),
    path("files/<name:author>/<name:slug>/<version:number>.tar.gz", reads.archive),
    path("decks", listings.decks),
    path("search", listings.search),
    path("scopes", listings.scopes),
    path("publish", writes.publish),
    path("yank", writes.yank),
    path("unyank", writes.unyank),
    path("claim", writes.claim),
    path("owners", writes.owners),
]

urlpatterns = [
    re_path(r"^\.well-known/jennifer-registry/?$", reads.discovery),
    path(f"{BASE_PATH[1:]}/", include(endpoints)),
    # Otherwise the site's own 404 would answer, with a page or a redirect.
    re_path(r"^jennifer/v(?P<api>[0-9]+)(?:/|$)", reads.unknown),
]
