"""Blocked, yanked, deprecated and approved, as pages show them."""

from typing import Any

from django import template

from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of

register = template.Library()


@register.inclusion_tag("pages/package/status_notices.html")
def status_notices(package: Package, *versions: Version) -> dict[str, Any]:
    """A notice for each of these versions that needs one, the package's, then their approvals."""
    statuses = {version: status_of(version) for version in versions}
    subjects = statuses.values() or [status_of(package)]
    notices = [notice for status in subjects for notice in status.version_notices]
    notices += status_of(package).package_notices
    return {
        "notices": dict.fromkeys(notices),
        "successor": package.successor,
        "approvals": [
            (version, status, *_links_to_approved(version))
            for version, status in statuses.items()
            if status.approval and version.pk  # a draft has no page to compare
        ],
    }


def _links_to_approved(version: Version) -> tuple[str, str]:
    """The last approved version's page, and its comparison with this one."""
    package = version.package
    if not (last := package.last_approved):
        return "", ""
    return package.url("version", last), package.url("compare", last, version.number)


@register.inclusion_tag("pages/package/status_pills.html")
def status_pills(subject: Package | Version) -> dict[str, Any]:
    status = status_of(subject)
    return {"notices": status.notices, "approved": status.approved}


@register.inclusion_tag("pages/package/status_pills.html")
def version_pills(version: Version) -> dict[str, Any]:
    """For a row in a list of versions, which leaves the package's status to the page."""
    status = status_of(version)
    return {"notices": status.version_notices, "approved": status.approved}


@register.filter
def with_status(title: str, subject: Package | Version) -> str:
    return status_of(subject).marked(title)


@register.filter
def version_title(version: Version, is_pinned: bool) -> str:
    """The number is left out only where the page stands for the whole package."""
    is_numbered = is_pinned or version.yanked or (version.pk and not version.is_latest)
    title = f"{version.name} {version.number}" if is_numbered else version.name
    return with_status(title, version)
