"""The status of a workflow, from what its registry says."""

from marketplace.core.base.failure import Failure
from marketplace.core.base.status import UNCHECKED, Status
from marketplace.install.workflows.lockfile import Installed
from marketplace.install.workflows.releases import Release
from marketplace.install.workflows.upgrades import Standing, standing


def release_status(release: Release) -> Status:
    found = Standing("yanked" if release.is_yanked else "ok", notices=release.notices)
    return installed_status(release.handle, release.version, found)


def installed_status(handle: str, version: str, found: Standing) -> Status:
    return Status(
        handle,
        version,
        blocked=found.status == "blocked",
        yanked=found.status == "yanked",
        yank_reason=found.notices.yank_reason,
        deprecation=found.notices.deprecation,
        successor=found.notices.successor,
    )


def installed_warnings(handle: str, installed: Installed) -> list[str]:
    """Asks the registry. One that cannot answer is itself only a warning."""
    try:
        found = standing(handle, installed)
    except Failure as failure:
        return [f"{UNCHECKED} {failure}"]
    return installed_status(handle, installed.version, found).warnings
