"""What a deck's page says beyond its manifest."""

from typing import Any

from django import template
from django.db.models import Count, Window

from marketplace.core.decks.manifest import is_vendored
from marketplace.site.catalog.decks import dependants_of
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import path_of

register = template.Library()

DEPENDANTS_SHOWN = 12


@register.simple_tag
def deck_dependants(package: Package) -> dict[str, Any]:
    counted = dependants_of(package).values_list("handle", Window(Count("*")))
    rows = list(counted[:DEPENDANTS_SHOWN])
    return {"names": [handle for handle, _ in rows], "count": rows[0][1] if rows else 0}


@register.filter
def import_line(name: str) -> str:
    return f'import "{name}/";'


@register.filter
def deck_url(name: str) -> str:
    return path_of("deck", name)


@register.filter
def vendored(path: str) -> bool:
    return is_vendored(path)


@register.filter
def table(manifest: dict[str, Any], key: str) -> list[tuple[str, str]]:
    """For a key with a hyphen, or a table whose own key might be "items"."""
    return sorted(manifest[key].items())
