"""Blocked, yanked and deprecated, as pages show them."""

from typing import Any

from django import template

from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of

register = template.Library()


@register.inclusion_tag("pages/package/status_notices.html")
def status_notices(package: Package, *versions: Version) -> dict[str, Any]:
    """A notice for each of these versions that needs one, then the package's."""
    notices = [notice for version in versions for notice in status_of(version).version_notices]
    notices += status_of(package).package_notices
    return {"notices": dict.fromkeys(notices), "successor": package.successor}


@register.inclusion_tag("pages/package/status_pills.html")
def status_pills(subject: Package | Version) -> dict[str, Any]:
    return {"notices": status_of(subject).notices}


@register.inclusion_tag("pages/package/status_pills.html")
def version_pills(version: Version) -> dict[str, Any]:
    """For a row in a list of versions, which leaves the package's status to the page."""
    return {"notices": status_of(version).version_notices}


@register.filter
def with_status(title: str, subject: Package | Version) -> str:
    return status_of(subject).marked(title)


@register.filter
def version_title(version: Version) -> str:
    """The number is left out only where the page stands for the whole package."""
    is_numbered = version.pk and (version.yanked or not version.is_latest)
    title = f"{version.name} {version.number}" if is_numbered else version.name
    return with_status(title, version)
