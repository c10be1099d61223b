from collections.abc import Sequence
from dataclasses import dataclass

from django import template

from marketplace.site.catalog.comparing import COMPARED_FIELDS, Comparison, baselines, compare
from marketplace.site.catalog.models import Package, Version

register = template.Library()


@dataclass(frozen=True)
class Update:
    old_number: str
    url: str
    comparison: Comparison


@dataclass(frozen=True)
class VersionRow:
    version: Version
    update: Update | None  # from the version that most people come from
    wider: Update | None  # from another that people may be on, if only that one widens access


@register.simple_tag
def releases(package: Package, versions: Sequence[Version]) -> list[VersionRow]:
    """These versions, highest first, each set against those that people update from."""
    shown = list(versions)
    sources = baselines(package, shown)
    ids = {version.pk for version in shown}.union(*sources.values())
    loaded = package.versions.only("number", *COMPARED_FIELDS).in_bulk(ids)

    def update(old: Version, new: Version) -> Update:
        url = f"{package.get_absolute_url()}/compare/{old.number}...{new.number}"
        return Update(old.number, url, compare(old, new))

    def row(version: Version) -> VersionRow:
        updates = (update(loaded[pk], loaded[version.pk]) for pk in sources.get(version.pk, ()))
        first = next(updates, None)
        if first and first.comparison.may_widen:
            return VersionRow(version, first, None)
        return VersionRow(
            version, first, next((u for u in updates if u.comparison.may_widen), None)
        )

    return [row(version) for version in shown]
