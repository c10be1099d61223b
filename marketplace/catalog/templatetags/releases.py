from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from django import template

from marketplace.catalog.comparing import COMPARED_FIELDS, Comparison, compare
from marketplace.catalog.models import Package, Version

register = template.Library()


@dataclass(frozen=True)
class Release:
    version: Version
    compare_url: str = ""
    comparison: Comparison | None = None


@register.simple_tag
def releases(package: Package, versions: Sequence[Version]) -> list[Release]:
    """These versions, highest first, each set against the one before it."""
    readable = package.versions.filter(blocked=False, precedence__lte=versions[0].precedence)
    run = readable.newest_first().only("number", *COMPARED_FIELDS)
    steps = {new.pk: (old, new) for new, old in pairwise(run[: len(versions) + 1])}

    def release(version: Version) -> Release:
        if version.pk not in steps:
            return Release(version)
        old, new = steps[version.pk]
        url = f"{package.get_absolute_url()}/compare/{old.number}...{new.number}"
        return Release(version, url, compare(old, new))

    return [release(version) for version in versions]
