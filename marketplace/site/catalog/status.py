"""The status of a stored package or version, and whether it can still be installed."""

from marketplace.core.base.status import Status
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.visibility import PUBLIC, may_see
from marketplace.site.common.caching import depends_on


def status_of(subject: Package | Version) -> Status:
    package = subject.package if isinstance(subject, Version) else subject
    version = subject if isinstance(subject, Version) else None
    if successor := package.successor:
        depends_on(successor.handle)
    # A package has no latest version only when each of its versions is blocked.
    blocked = package.blocked or (version.blocked if version else package.latest_id is None)
    return Status(
        package.handle,
        version.number if version else "",
        blocked=blocked,
        yanked=bool(version and version.yanked),
        yank_reason=version.yank_reason if version else None,
        deprecation=package.deprecation,
        successor=successor.handle if successor and may_see(PUBLIC, successor) else None,
        approved=bool(version and version.approved and not blocked),
        last_approved=package.last_approved,
    )


def install_path(version: Version, usual: str) -> str:
    """The page to give `sandmarket add`, or nothing where that command would fail.

    Only a pin installs a yanked workflow, and only a lockfile installs a yanked deck.
    """
    if not version.yanked:
        return usual
    return version.get_absolute_url() if version.package.kind_info.pin_installs_yanked else ""
