from django.urls import path

from marketplace.site.common.converters import PACKAGE
from marketplace.site.pages.package import aliases, dependants, stars

_DECK_HANDLE = "d/@<name:author>/<name:slug>"

urlpatterns = [
    path(f"{PACKAGE}/star", stars.star, name="star"),
    path("dashboard/stars", stars.stars_page, name="stars"),
    path(f"{PACKAGE}/dependants", dependants.dependants_page, name="dependants"),
    path(f"{PACKAGE}@<part:wanted>", aliases.alias),
    path(_DECK_HANDLE, aliases.alias, {"kind": "deck"}),
    path(f"{_DECK_HANDLE}@<part:wanted>", aliases.alias, {"kind": "deck"}),
]
